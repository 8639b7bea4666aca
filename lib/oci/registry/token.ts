import { BlockList, isIP } from "node:net";
import * as v from "valibot";
import { SkillociError } from "../../errors.ts";
import { parseJson } from "../../support/validate.ts";
import { basicAuth, type Credential } from "../credentials/credential.ts";
import { isLoopback } from "../reference.ts";
import type { Request } from "./connection.ts";
import { type HttpReply, refusal } from "./failures.ts";

export interface Token {
  readonly value: string;
  /** Epoch milliseconds. */
  readonly renewAt: number;
}

interface TokenRequest {
  readonly realm: URL;
  readonly service: string | undefined;
  readonly scopes: readonly string[];
  readonly credential: Credential | undefined;
  /** What to say if the realm denies it. */
  readonly hint: string;
}

export type SendRequest = (request: Request, authorization?: string) => Promise<HttpReply>;

export const MAX_TOKEN_REPLY_BYTES = 128 * 1024;
const DEFAULT_LIFE_SECONDS = 60;
const BROKEN = "The registry's token service is set up wrongly. Tell whoever runs it.";

const tokenText = v.nullish(v.pipe(v.string(), v.regex(/^[ -~]*$/, "must be printable")));
const replySchema = v.object({
  token: tokenText,
  access_token: tokenText,
  expires_in: v.nullish(v.union([v.number(), v.string()])),
});

/** https://distribution.github.io/distribution/spec/auth/token/ */
export async function fetchToken(request: TokenRequest, ask: SendRequest): Promise<Token> {
  const askedAt = Date.now();
  const refreshToken = request.credential?.identityToken;
  const posted = refreshToken ? await ask(refreshRequest(request, refreshToken)) : undefined;
  const reply =
    posted && posted.status !== 404 ? posted : await ask(plainRequest(request), basicAuth(request.credential));
  if (reply.status !== 200) throw refusal(reply, request.hint, "registry-auth");
  const origin = { what: `The token from ${reply.url.host}`, code: "registry-auth", hint: BROKEN } as const;
  const { token, access_token, expires_in } = parseJson(replySchema, reply.bytes, origin);
  const value = token || access_token;
  if (!value) throw new SkillociError("registry-auth", `${reply.url.host} sent no token`, { hint: BROKEN });
  // Renewed early, at four fifths of its life.
  return { value, renewAt: askedAt + (Number(expires_in) || DEFAULT_LIFE_SECONDS) * 800 };
}

/** The realm gets the user's password, so a registry may not point it at plain HTTP or into the private network. */
export function checkedRealm(text: string | undefined, registry: URL): URL {
  const refuse = (reason: string): SkillociError =>
    new SkillociError("registry-auth", `${registry.host} names a token service ${reason}`, { hint: BROKEN });
  if (!text || !URL.canParse(text)) throw refuse("that is not a URL");
  const realm = new URL(text);
  const nearby = realm.hostname === registry.hostname || (isLoopback(realm) && isLoopback(registry));
  const plainAllowed = registry.protocol === "http:" && (nearby || !isLoopback(registry));
  if (realm.protocol !== "https:" && !(realm.protocol === "http:" && plainAllowed))
    throw refuse(`without TLS, ${realm.host}`);
  if (!nearby && (isLoopback(realm) || isPrivateAddress(realm.hostname)))
    throw refuse(`at a private address, ${realm.host}`);
  return realm;
}

function plainRequest({ realm, service, scopes }: TokenRequest): Request {
  const url = new URL(realm);
  if (service) url.searchParams.set("service", service);
  for (const scope of scopes) url.searchParams.append("scope", scope);
  return { method: "GET", url };
}

/** https://distribution.github.io/distribution/spec/auth/oauth/ */
function refreshRequest({ realm, service = "", scopes }: TokenRequest, refresh_token: string): Request {
  const form = { grant_type: "refresh_token", refresh_token, service, client_id: "skilloci", scope: scopes.join(" ") };
  const content = Buffer.from(new URLSearchParams(form).toString());
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  return { method: "POST", url: realm, headers, body: { content, size: content.length, secret: true } };
}

function isPrivateAddress(hostname: string): boolean {
  const address = hostname.replace(/^\[|\]$/g, "");
  if (!isIP(address)) return false;
  const familyOf = (text: string): "ipv4" | "ipv6" => (text.includes(":") ? "ipv6" : "ipv4");
  const ranges = new BlockList();
  for (const range of "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 ::/127 fc00::/7 fe80::/10".split(
    " ",
  )) {
    const [network = "", bits] = range.split("/");
    ranges.addSubnet(network, Number(bits), familyOf(network));
  }
  return ranges.check(address, familyOf(address));
}
