import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Context } from "../context.ts";
import { messageOf } from "../errors.ts";
import { findWorkingTree } from "../git/worktree.ts";
import { isSettled } from "../launch/stamp.ts";
import { findWorkspace } from "../project/workspace.ts";
import { autoPull } from "./auto-pull.ts";
import { readCloneSettings } from "./clone-files.ts";
import { followedName } from "./session-receipt.ts";
import { sessionFolder, sessionReply } from "./session-reply.ts";

/** `skilloci run follow git|HARNESS`: what the hooks that `follow` writes start. Gives its output, and never throws. */
export async function runFollow(
  [caller = "git"]: readonly string[],
  readPayload: () => Promise<Buffer>,
  context: Context,
): Promise<string> {
  const work =
    caller === "git" ? afterGit(context) : readPayload().then((payload) => atSessionStart(caller, payload, context));
  const lines = await work.catch((error) => [`skilloci: ${messageOf(error).replace(/\p{C}/gu, " ")}`]);
  const text = [...new Set(lines)].filter(Boolean).join("\n");
  return caller === "git" ? text && `${text}\n` : sessionReply(caller, text, context);
}

async function afterGit(context: Context): Promise<string[]> {
  const tree = findWorkingTree(context.cwd);
  const settings = tree && readCloneSettings(tree.commonFolder);
  if (!settings) return [];
  const roots = settings.projects.map((project) => resolve(tree.top, project));
  const lines = await Promise.all(roots.map((root) => pullProject(root, settings.harnesses, context)));
  if (roots[0] && settings.inEachTree.some((file) => !existsSync(resolve(tree.top, file)))) {
    const { followClone } = await import("./clone.ts");
    await followClone(roots[0], { harnesses: [] }, context);
  }
  return lines;
}

async function atSessionStart(harness: string, payload: Buffer, context: Context): Promise<string[]> {
  const { root } = findWorkspace({}, { ...context, cwd: sessionFolder(payload, context) });
  // A revocation has to reach the global install too.
  const global = existsSync(findWorkspace({ global: true }, context).lockfile) && !isSettled({ global: true }, context);
  return Promise.all([
    pullProject(root, [await followedName(harness, context)], context),
    global ? autoPull(["--global"], context.home, context) : "",
  ]);
}

/** `harnesses` join those of the project, unless the user has dropped them there. */
async function pullProject(root: string, harnesses: readonly string[], context: Context): Promise<string> {
  if (!existsSync(root) || isSettled({ project: root, harnesses }, context)) return "";
  const { lockfile, stateFolder } = findWorkspace({ project: root }, context);
  if (!existsSync(lockfile) && !existsSync(stateFolder)) return "";
  return autoPull(["--project=.", ...harnesses.map((name) => `--harness=${name}`)], root, context);
}
