import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type CommonOptions, type Context, createContext } from "./context.ts";
import { asSkillociError, SkillociError } from "./errors.ts";
import type { Claims } from "./install/claims.ts";
import type { RegistryOptions, Timeouts } from "./oci/open.ts";
import type { Target } from "./oci/target.ts";
import { removeTree } from "./support/files.ts";
import { type IncludedPolicy, type LoadedPolicy, loadPolicy, type Refresh, requireWhole } from "./trust/policy/load.ts";
import { isPolicyUnchanged, type PolicyMark, standingPolicies } from "./trust/policy/mark.ts";
import type { Policy } from "./trust/policy/policy.ts";
import type { TrustOptions } from "./trust/signer.ts";

export interface SessionOptions extends CommonOptions, RegistryOptions, Pick<TrustOptions, "policy"> {
  /** For work that must not keep anyone waiting. */
  readonly timeouts?: Timeouts;
  readonly dryRun?: boolean;
}

class PolicyChanged extends SkillociError {
  constructor() {
    super("conflict", "The policy kept changing while skilloci was working", { hint: "Run the command again." });
  }
}

const POLICY_RESTARTS = 3;

/** Starts `work` again, under the new policy, whenever its `requireSamePolicy` finds a change. */
export async function underCurrentPolicy<Result>(work: () => Promise<Result>): Promise<Result> {
  for (let restart = 0; ; restart++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof PolicyChanged) || restart === POLICY_RESTARTS) throw error;
    }
  }
}

/** What one operation opens, and has to close. */
export class Session {
  readonly context: Context;
  /** What the workspace at hand has installed. A bundle's files may be read from there, by their hashes. */
  installed: readonly Claims[] = [];
  readonly #options: SessionOptions;
  readonly #targets = new Map<string, Promise<Target>>();
  readonly #scratch: string[] = [];
  #policy: Promise<LoadedPolicy> | undefined;
  #refresh: Refresh | undefined;
  /** Of the policy as it was last read. */
  #mark: PolicyMark | undefined;

  constructor(options: SessionOptions) {
    this.context = createContext(options);
    this.#options = options;
  }

  /** Throws if a part of it cannot be read. An included policy is fetched only if no copy is kept. */
  async policy(): Promise<Policy | undefined> {
    return requireWhole(await this.loadedPolicy());
  }

  /** As much of the policy as can be read, and why the rest cannot. */
  loadedPolicy(): Promise<LoadedPolicy> {
    this.#policy ??= loadPolicy(this.context, { ...this.#options, refresh: this.#refresh }).then((loaded) => {
      this.#mark = loaded.mark;
      return loaded;
    });
    return this.#policy;
  }

  /** Whatever installs begins with this. It asks once in a session. Where a registry is away, the kept copy serves. */
  refreshPolicy(refresh: Refresh = "now"): Promise<LoadedPolicy> {
    if (!this.#refresh) this.#policy = undefined;
    this.#refresh ??= refresh;
    return this.loadedPolicy();
  }

  /** Called just before a write, since a revocation can arrive while a command waits on a registry or a person. */
  requireSamePolicy(): void {
    if (!this.#mark || isPolicyUnchanged(this.#mark, standingPolicies(this.context))) return;
    this.#policy = undefined;
    throw new PolicyChanged();
  }

  /** An included policy that is past its `maxAge` even after `refreshPolicy`. */
  async overduePolicy(): Promise<IncludedPolicy | undefined> {
    return this.#refresh ? (await this.loadedPolicy()).included.find(({ stale }) => stale) : undefined;
  }

  /** For reading what a revoked bundle holds. Every rule still applies. */
  async withoutRevocations<Result>(action: (session: Session) => Promise<Result>): Promise<Result> {
    const loaded = await this.loadedPolicy();
    const none = { revokedDigests: new Map(), revokedKeys: new Map(), revokedPackages: [] };
    const session = new Session(this.#options);
    session.installed = this.installed;
    session.#policy = Promise.resolve({ ...loaded, files: loaded.files.map((file) => ({ ...file, ...none })) });
    return action(session).finally(() => session.close());
  }

  async policyMark(): Promise<PolicyMark> {
    return (await this.loadedPolicy()).mark;
  }

  /** For reading, through the cache and any mirror. */
  target(repository: string): Promise<Target> {
    const target = this.#targets.get(repository) ?? this.#open(repository);
    this.#targets.set(repository, target);
    return target;
  }

  /** A new folder that goes with the session. */
  scratch(): string {
    const folder = mkdtempSync(join(tmpdir(), "skilloci-"));
    this.#scratch.push(folder);
    return folder;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#targets.values()].map(async (target) => (await target).close()));
    for (const folder of this.#scratch) removeTree(folder);
  }

  async #open(repository: string): Promise<Target> {
    const [{ openTarget }, { withCache }] = await Promise.all([import("./oci/open.ts"), import("./oci/cache.ts")]);
    const { plainHttp, caFile, timeouts } = this.#options;
    return withCache(await openTarget(repository, this.context, { plainHttp, caFile, timeouts }), this.context);
  }
}

export async function withSession<Result>(
  options: SessionOptions,
  action: (session: Session) => Promise<Result>,
): Promise<Result> {
  const session = new Session(options);
  try {
    return await action(session).finally(() => session.close());
  } catch (error) {
    throw asSkillociError(error);
  }
}

/** Waits for all. Where several fail, the lowest exit code wins. */
export async function settle<Result>(work: readonly Promise<Result>[]): Promise<Result[]> {
  const outcomes = await Promise.allSettled(work);
  const failures = outcomes.flatMap((outcome) =>
    outcome.status === "rejected" ? [asSkillociError(outcome.reason)] : [],
  );
  const [failure] = failures.sort((a, b) => a.exitCode - b.exitCode);
  if (failure) throw failure;
  return Promise.all(work);
}
