import type { BundleIndex } from "../../bundle/model.ts";
import { type Selection, selectParts } from "../../bundle/parts.ts";
import { namesGit } from "../../bundle/pins/exact.ts";
import { matchAll, type PinnedServer, requestDigest } from "../../bundle/pins/match.ts";
import type { CodeRequest } from "../../bundle/pins/request.ts";
import { describeServers } from "../../bundle/pins/status.ts";
import type { CodePin } from "../../bundle/pins.ts";
import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import { resolveCode } from "../../pins/resolve.ts";
import type { LockedBundle } from "../../project/lockfile.ts";
import type { Workspace } from "../../project/workspace.ts";
import type { Session } from "../../session.ts";
import { sortedRecord, unlessEmpty } from "../../support/values.ts";
import { revocationOf } from "../../trust/policy/revocation.ts";
import type { GitOptions } from "../lock-entry.ts";
import type { Resolution } from "../resolver.ts";
import { earlierVersion, offeredOf } from "../review.ts";

interface PinRequest extends Pick<GitOptions, "allowUnpinned"> {
  readonly earlier?: LockedBundle;
  readonly selection: Selection;
}

/**
 * Pins the chosen servers that the source itself does not. A pin of `earlier` stays while the server asks for the
 * same packages and none is revoked, and so does a server that was accepted unpinned. One that cannot be pinned is left out.
 */
export async function pinServers(
  session: Session,
  workspace: Workspace,
  found: Resolution,
  { earlier, selection, allowUnpinned }: PinRequest,
): Promise<Resolution> {
  const { context } = session;
  const { index } = await found.read();
  const chosen = selectParts(index, { ...selection, skills: offeredOf(index, selection.skills) });
  const loose = unpinnedIn(chosen);
  if (loose.size === 0) return found;
  const before = earlier && unpinnedIn((await earlierVersion(session, workspace, earlier, earlier, index)).bundle);
  const pins: [string, CodePin | null][] = [];
  for (const server of matchAll(chosen.components.mcpServers, chosen.pins)) {
    const { name, request } = server;
    if (!request || !loose.has(name) || before?.get(name) === loose.get(name)) continue;
    const kept = earlier?.serverPins?.[name];
    try {
      const isRevoked = kept && revocationOf(await session.policy(), { pins: { servers: [{ name, code: kept }] } });
      const isCurrent = kept?.declaration === requestDigest(server.server, request) && !isRevoked;
      pins.push([name, isCurrent ? kept : await resolveWithoutRunning(index.name, server, request, context)]);
    } catch (error) {
      if (!(error instanceof SkillociError)) throw error;
      context.warn([error.message, error.hint].filter(Boolean).join(". "));
      if (!allowUnpinned) pins.push([name, null]);
    }
  }
  return found.withPins?.(unlessEmpty(sortedRecord(pins))) ?? found;
}

function unpinnedIn(index: BundleIndex): Map<string, string> {
  return new Map(
    describeServers(index).flatMap(({ name, pinned, pinnable, label }) => (pinnable && !pinned ? [[name, label]] : [])),
  );
}

/** Nobody has said yes to this source yet, so nothing that it names may run: no script, and no build. */
async function resolveWithoutRunning(
  bundle: string,
  pinned: PinnedServer,
  request: CodeRequest,
  context: Context,
): Promise<CodePin> {
  const { name, server } = pinned;
  const built = request.specs.find(({ text }) => namesGit(text) || /:\/\/|file:|link:|@ *[./~][./]/.test(text));
  const problem = request.problem ?? (built && `${built.text} is not in a package registry`);
  if (problem) throw new SkillociError("unpinned", `The MCP server ${name} cannot be pinned: ${problem}`);
  // Before version 11, npm runs a git dependency's `prepare` script in spite of --ignore-scripts.
  const env = { ...context.env, npm_config_script_shell: "skilloci-runs-no-scripts" };
  const inert = { ...pinned, server: { ...server, installScripts: undefined } };
  const code = await resolveCode(inert, request, { bundle, registry: {}, context: { ...context, env } });
  return { ...code, declaration: requestDigest(server, request) };
}
