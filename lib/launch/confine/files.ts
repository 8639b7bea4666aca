// Which files one part may read and write: the sandbox's rules, and the answer to what those rules hold back.
import { dirname, join } from "node:path";
import type { Context } from "../../context.ts";
import { findWorkingTree } from "../../git/worktree.ts";
import { besideOwnScript } from "../../support/runtime.ts";
import { type FileNeeds, type FilePlan, planFiles } from "./file-plan.ts";
import { HARNESS_CONFIG, HARNESS_RUNS } from "./harness-places.ts";
import { kept } from "./kept.ts";
import { besideOwnCode } from "./own-code.ts";
import { isUnder, isUnderAny, real } from "./paths.ts";
import { GIT_RUNS } from "./places.ts";
import { sandboxFolder } from "./program.ts";
import type { AccessRequest, FileRules } from "./sandbox.ts";

export interface FileAccess {
  readonly rules: FileRules;
  allows(request: AccessRequest): boolean;
  /** The path whose grant would allow it, if any does. */
  grantFor(request: AccessRequest): string | undefined;
}

const PROCESS_SECRETS = /^\/proc\/(\d+)\/(task\/\d+\/)?(environ|mem)$/;
const LOG = /\.(log|jsonl)$/;

export function fileAccess(needs: FileNeeds, context: Context): FileAccess {
  const { part, temp } = needs;
  const { rules, reads, writes, scratch, secret, guarded, harnessFolders, closed, ...places } = planOf(needs, context);
  const { write } = rules;
  const isOwn = (path: string): boolean => isUnderAny(path, places.own);
  const isNamed = (path: string, grants: readonly string[], closed: readonly string[]): boolean =>
    grants.some((grant) => isUnder(path, grant) && closed.every((one) => !isUnder(path, one) || isUnder(grant, one)));
  const isBesideCode = temp ? () => false : besideOwnCode(part.code, context);

  const mayRead = ({ target, pid }: AccessRequest): boolean => {
    if (isUnder(target, "/proc")) return [undefined, String(pid)].includes(PROCESS_SECRETS.exec(target)?.[1]);
    return !isUnderAny(target, places.ownSecrets) && isNamed(target, reads, secret);
  };
  const mayWrite = ({ target, effect, pid }: AccessRequest): boolean => {
    if (effect === "move") return false;
    if (isUnder(target, "/proc")) return isUnder(target, `/proc/${pid}`);
    if (isUnderAny(target, scratch) || isBesideCode(target)) return true;
    if (isOwn(target) || !isUnderAny(target, write)) return false;
    // A link in place of a missing folder would lead to files of the part's choosing.
    if (effect === "link" && closed.some((path) => isUnder(path, target))) return false;
    if (isUnderAny(target, guarded))
      return (
        isNamed(target, writes, guarded) || (LOG.test(target) && !effect && !isUnderAny(target, places.credentials))
      );
    const harness = harnessFolders.find((folder) => isUnder(target, folder));
    if (harness && HARNESS_CONFIG.test(target.slice(harness.length))) return isNamed(target, writes, [harness]);
    const runsLater = (GIT_RUNS.test(target) || HARNESS_RUNS.test(target)) && !target.includes("/node_modules/");
    return !runsLater || writes.includes(target);
  };
  return {
    rules,
    allows: (request) => (request.kind === "read" ? mayRead(request) : mayWrite(request)),
    grantFor({ kind, target, effect }) {
      if (isUnder(target, "/proc") || (kind === "read" ? isUnderAny(target, places.ownSecrets) : isOwn(target)))
        return undefined;
      if (kind === "read") return target;
      // Only a grant of the whole place lifts the rule, and a rename needs that.
      const place = [...guarded, ...harnessFolders].find((one) => isUnder(target, one));
      if (effect === "move") return place ?? (isUnderAny(target, write) ? undefined : dirname(target));
      return target;
    },
  };
}

/** To plan takes a quarter of a hook's time, so an installed part's plan is kept. */
function planOf({ temp, ...rest }: FileNeeds, context: Context): FilePlan {
  const { key, part, project, isOneOff } = rest.part;
  // The temp folder has a new name at each start.
  const anyTemp = temp && join(dirname(temp), "skilloci-part-XXXXXX");
  const needs = { ...rest, temp: anyTemp, tree: findWorkingTree(real(project)) };
  const name = `${key} ${part} ${project.slice(-100)}`.replace(/\W/g, "_").slice(-200);
  const inputs = [needs, context.home, context.dirs, process.execPath, besideOwnScript(".")];
  const plan =
    key && !isOneOff
      ? kept(join(sandboxFolder(context), "plans", name), inputs, context.env, (env) =>
          planFiles(needs, { ...context, env }),
        )
      : planFiles(needs, context);
  if (!temp) return plan;
  const named = (paths: readonly string[]): string[] => paths.map((path) => (path === anyTemp ? temp : path));
  const { read, write, pinned } = plan.rules;
  const rules = { ...plan.rules, read: named(read), write: named(write), pinned: named(pinned) };
  return { ...plan, rules, scratch: named(plan.scratch) };
}
