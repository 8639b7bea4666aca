import type { McpServer } from "../bundle/model.ts";
import { fillTemplate } from "../bundle/placeholders.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { MANAGED_HARNESSES } from "./harnesses/index.ts";
import type { ServerTarget, Stop } from "./model.ts";

/** As the author declared it. A pinned package starts under another path, which no list would name. */
export function targetOf(server: McpServer, expand: (template: string) => string): ServerTarget {
  return server.type === "stdio"
    ? { command: [server.command, ...server.args].map(expand) }
    : { url: expand(server.url) };
}

/** For a check before the start: a value that only the launcher has stays a placeholder. */
export function expandKnown(known: Context["env"]): (template: string) => string {
  return (template) =>
    fillTemplate(template, ({ variable, fallback }) => known[variable] ?? fallback ?? `\${${variable}}`);
}

export async function launcherStop(name: string, target: ServerTarget, context: Context): Promise<Stop | undefined> {
  const stops = await Promise.all(
    MANAGED_HARNESSES.map((harness) => harness.launcherStop?.({ name, target }, context)),
  );
  return stops.find(Boolean);
}

/** A harness tests its lists on the launcher's command line, so the launcher tests them on the server's own. */
export async function refuseStopped(name: string, target: ServerTarget, context: Context): Promise<void> {
  const stop = await launcherStop(name, target, context);
  if (!stop) return;
  throw new SkillociError("policy-denied", `The MCP server ${name} is stopped by ${describeStop(stop)}`, {
    hint: fixFor(stop),
  });
}

export function describeStop({ setting, file }: Stop): string {
  return `${setting} in ${file}`;
}

export function fixFor({ remedy = "allow it" }: Stop): string {
  return `Ask whoever manages this machine to ${remedy}.`;
}
