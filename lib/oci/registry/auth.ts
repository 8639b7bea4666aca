import { basicAuth, type Credential, secretsOf } from "../credentials/credential.ts";
import { type Challenge, mergeScopes, parseChallenges } from "./challenge.ts";
import { checkedRealm, fetchToken, type SendRequest, type Token } from "./token.ts";

interface AuthOptions {
  readonly host: string;
  readonly origin: URL;
  readonly scopes: readonly string[];
  /** Absent for a host that may not have credentials. */
  readonly findCredential?: () => Promise<Credential | undefined>;
  readonly ask: SendRequest;
}

/** Answers one registry's challenges. Until it makes one, no credential is looked up or sent. */
export class Authenticator {
  /** Every secret that has been sent, so that none is shown if a server echoes it. */
  readonly secrets = new Set<string>();
  readonly #options: AuthOptions;
  readonly #tokens = new Map<string, { readonly pending: Promise<Token>; token?: Token }>();
  #scopes: readonly string[];
  #challenge: Challenge | undefined;
  #lookup: Promise<Credential | undefined> | undefined;
  #source: string | undefined;

  constructor(options: AuthOptions) {
    this.#options = options;
    this.#scopes = options.scopes;
  }

  /** The `Authorization` header, with `extraScopes` for a request that reaches another repository. */
  async header(extraScopes: readonly string[] = []): Promise<string | undefined> {
    const challenge = this.#challenge;
    if (!challenge) return undefined;
    const credential = await this.#credential();
    if (credential?.registryToken) return `Bearer ${credential.registryToken}`;
    if (challenge.scheme === "basic") return basicAuth(credential);
    return `Bearer ${(await this.#token(challenge, credential, mergeScopes([...this.#scopes, ...extraScopes]))).value}`;
  }

  /** Takes in a 401. Says whether the request is worth repeating. */
  challenged(header: string | undefined, sent: string | undefined, extraScopes: readonly string[] = []): boolean {
    const offered = parseChallenges(header ?? "");
    const pick = (scheme: string): Challenge | undefined => offered.find((challenge) => challenge.scheme === scheme);
    const challenge = pick("bearer") ?? pick("basic") ?? this.#challenge;
    if (!challenge) return false;
    this.#challenge = challenge;
    // A newly demanded scope goes first, because some servers read only one.
    const demanded = challenge.parameters.get("scope")?.split(" ") ?? [];
    this.#scopes = mergeScopes([...demanded.filter((scope) => !extraScopes.includes(scope)), ...this.#scopes]);
    for (const [key, { token }] of this.#tokens)
      if (token && sent === `Bearer ${token.value}`) this.#tokens.delete(key);
    return challenge.scheme === "bearer" || sent === undefined;
  }

  /** Getting a token does not prove permission, and an expired ECR login gives 403, so this names both causes. */
  get hint(): string {
    const login = `\`skilloci login ${this.#options.host}\``;
    if (!this.#options.findCredential) {
      return `The registry redirects to ${this.#options.host}, which gets no credentials. Tell whoever runs the registry.`;
    }
    if (!this.#source) return `No credentials were sent. Run ${login}, and check the repository's name.`;
    const verb = this.#options.scopes.some((scope) => scope.endsWith("push")) ? "push to" : "read";
    const rights =
      this.#options.scopes.length > 0 ? `, or may not ${verb} this repository. Check its name, or run` : ". Run";
    return `The credentials from ${this.#source} are wrong or have expired${rights} ${login}.`;
  }

  #credential(): Promise<Credential | undefined> {
    this.#lookup ??= Promise.resolve(this.#options.findCredential?.()).then((credential) => {
      for (const secret of secretsOf(credential)) this.secrets.add(secret);
      this.#source = credential?.source;
      return credential;
    });
    return this.#lookup;
  }

  /** Requests that need the same scopes share one fetch. */
  async #token({ parameters }: Challenge, credential: Credential | undefined, scopes: string[]): Promise<Token> {
    const key = scopes.toSorted().join(" ");
    const known = this.#tokens.get(key);
    if (known && Date.now() < (known.token?.renewAt ?? Infinity)) return known.pending;
    const realm = checkedRealm(parameters.get("realm"), this.#options.origin);
    const request = { realm, service: parameters.get("service"), scopes, credential, hint: this.hint };
    const entry: { pending: Promise<Token>; token?: Token } = { pending: fetchToken(request, this.#options.ask) };
    this.#tokens.set(key, entry);
    try {
      entry.token = await entry.pending;
    } catch (error) {
      this.#tokens.delete(key);
      throw error;
    }
    this.secrets.add(entry.token.value);
    return entry.token;
  }
}
