import { resolve } from "node:path";
import type { Context } from "../../context.ts";
import { asSkillociError, SkillociError } from "../../errors.ts";
import type { RegistryOptions } from "../../oci/open.ts";
import { type PolicyMark, stampOf, standingPolicies } from "./mark.ts";
import type { Include, Policy, PolicyFile } from "./policy.ts";
import { withoutRevokedKeys } from "./revocation.ts";

/** `when-due` asks at most every 15 minutes, with short timeouts. Only `insist` retries a failed request. */
export type Refresh = "when-due" | "now" | "insist";

export interface LoadOptions extends RegistryOptions {
  /** A policy file to obey, as well as the user's and the machine's. */
  readonly policy?: string;
  /** Default: an included policy is fetched only if no copy of it is kept. */
  readonly refresh?: Refresh;
  /** Use a newer copy without keeping it. */
  readonly dryRun?: boolean;
}

/** The copy of a published policy that is in force. */
export interface IncludedPolicy {
  readonly from: string;
  readonly serial: number;
  readonly digest: string;
  /** When the registry last served it, in ISO 8601. */
  readonly checkedAt: string;
  /** Its signed expiry, in ISO 8601. */
  readonly expiresAt?: string;
  /** Whether it has expired, or was last served longer ago than its `maxAge`. */
  readonly stale: boolean;
  /** Why this run could not refresh it. */
  readonly problem?: string;
}

export interface LoadedPolicy {
  /** Those that could be read. */
  readonly files: PolicyFile[];
  readonly included: IncludedPolicy[];
  /** Why the others could not. Nothing may be installed or verified while there are any. */
  readonly problems: SkillociError[];
  readonly mark: PolicyMark;
}

const MAX_INCLUDE_DEPTH = 4;

/** Reads every policy file and what it includes. One that is broken does not hide what the others revoke. */
export async function loadPolicy(context: Context, options: LoadOptions = {}): Promise<LoadedPolicy> {
  const [stamps, attempts]: [Record<string, string>, string[]] = [{}, []];
  const loaded: LoadedPolicy = { files: [], included: [], problems: [], mark: { files: stamps, attempts } };
  const stamp = (path: string): void => {
    stamps[path] ??= stampOf(path);
  };
  const noteProblem = (error: unknown): void => void loaded.problems.push(asSkillociError(error));

  /** `above` holds the policies that may revoke this one's signers; `way`, the references that led here. */
  async function follow(include: Include, above: Policy, way: readonly string[]): Promise<void> {
    if (way.includes(include.from)) return;
    if (way.length === MAX_INCLUDE_DEPTH) throw tooDeep(way);
    const [{ KeptPolicy }, { followInclude }] = await Promise.all([import("./kept.ts"), import("./include.ts")]);
    const list = { signers: include.signers, policyFile: "the policy that includes it" };
    const trusted = { ...include, signers: withoutRevokedKeys(above, list, include.from).signers };
    const kept = new KeptPolicy(trusted, context);
    attempts.push(kept.attempt);
    const { file, state } = await followInclude(trusted, kept, context, options).finally(() => {
      stamps[kept.folder] = kept.stamp;
    });
    loaded.files.push(file);
    loaded.included.push(state);
    for (const next of file.includes) await follow(next, [...above, file], [...way, include.from]).catch(noteProblem);
  }

  const named = options.policy === undefined ? [] : [resolve(context.cwd, options.policy)];
  for (const path of new Set([...named, ...standingPolicies(context)])) {
    const { readPolicyFile } = await import("./file.ts");
    stamp(path);
    await readPolicyFile(path, stamp).then((file) => loaded.files.push(file), noteProblem);
  }
  const local = [...loaded.files];
  for (const include of local.flatMap(({ includes }) => includes)) await follow(include, local, []).catch(noteProblem);
  return loaded;
}

/** Undefined when there is no policy at all. */
export function requireWhole({ files, problems: [problem] }: LoadedPolicy): Policy | undefined {
  if (problem) throw problem;
  return files.length > 0 ? files : undefined;
}

function tooDeep(way: readonly string[]): SkillociError {
  return new SkillociError("limit-exceeded", `Policies include each other more than ${MAX_INCLUDE_DEPTH} deep`, {
    details: way,
    hint: "Ask whoever keeps them to include the last one higher up.",
  });
}
