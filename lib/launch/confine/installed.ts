import { secretsNamedIn } from "../../bundle/access.ts";
import type { Hook, McpServer } from "../../bundle/model.ts";
import { installFolder, matchPins, treeOf } from "../../bundle/pins/match.ts";
import type { Context } from "../../context.ts";
import { findWorkingTree } from "../../git/worktree.ts";
import { dataFolder, type Runtime } from "../../store/runtime.ts";
import { type Child, quickSpawn } from "../../support/quick-spawn.ts";
import { findInstall } from "../caller.ts";
import { isSandboxRequired } from "../policy.ts";
import type { ChildProcess, Spawn } from "../spawn.ts";
import { shownSecrets } from "./grants.ts";
import type { ConfinedPart } from "./part.ts";
import { confinedSpawn } from "./start.ts";

/** The install that a launcher call belongs to. */
export interface LauncherSite {
  readonly codeId: string;
  readonly runtime: Runtime;
  readonly key: string;
  readonly scope?: string;
}

type PartNeeds = Pick<ConfinedPart, "part" | "access" | "given"> & {
  readonly named: readonly string[];
  readonly packages?: readonly string[];
};

/** If it cannot be confined as it has to be, starting it fails, so that a required guard denies. */
export function hookSpawn(
  hook: Hook & { readonly name: string },
  transcript: unknown,
  site: LauncherSite,
  context: Context,
): Promise<Spawn<Child>> {
  const named = secretsNamedIn([hook.shell, ...(hook.run ?? [])].join(" "));
  const given = typeof transcript === "string" && /^\/.*\.jsonl?$/.test(transcript) ? [transcript] : [];
  return spawnFor({ part: `hook:${hook.name}`, access: hook.access, named, given }, site, context, quickSpawn).catch(
    (error: unknown) => () => {
      throw error;
    },
  );
}

export function serverSpawn(name: string, server: McpServer, site: LauncherSite, context: Context): Promise<Spawn> {
  const { code } = matchPins(name, server, site.runtime.pins);
  const packages = code && code.kind !== "image" ? [treeOf(installFolder(code, context))] : [];
  return spawnFor(
    {
      part: `server:${name}`,
      access: server.type === "stdio" ? server.access : undefined,
      named: [],
      set: server.type === "stdio" ? Object.keys(server.env) : [],
      packages,
    },
    site,
    context,
  );
}

async function spawnFor<Started extends Child = never>(
  { named, set = [], packages = [], ...part }: PartNeeds & { readonly set?: readonly string[] },
  { codeId, runtime, key, scope }: LauncherSite,
  context: Context,
  start?: Spawn<Started>,
): Promise<Spawn<Started | ChildProcess>> {
  const install = findInstall(codeId, scope, context);
  const project =
    install?.scope === "project"
      ? install.folder
      : context.env.CLAUDE_PROJECT_DIR || findWorkingTree(context.cwd)?.top || context.cwd;
  // A part that declares gets only what it declares, whatever its code names.
  const shown = part.access ? [] : [...named, ...(shownSecrets(codeId, context)[part.part] ?? [])];
  return confinedSpawn(
    {
      ...part,
      ...{ bundle: runtime.name, key, project, data: dataFolder(context, key) },
      variables: [...set, ...shown],
      code: [
        runtime.root,
        runtime.tree,
        ...packages,
        ...(runtime.pins.dependencies ?? []).map(({ code }) => treeOf(installFolder(code, context))),
      ],
      needsSandbox: await isSandboxRequired(codeId, context),
    },
    context,
    start,
  );
}
