// Hooks for the formats that speak a Claude plugin's hook protocol themselves, so that a shell line is enough.
import type { Hook } from "../../bundle/model.ts";
import { findFile } from "../../bundle/paths.ts";
import type { Profile } from "../../harness/profile.ts";
import { matcherOf, pluginEventName } from "../../launch/hook-protocol.ts";
import type { JsonObject } from "../../support/json.ts";
import { type Draft, SUPPORT, shellWord } from "../packaging.ts";
import { contextText } from "../prompts.ts";

/** Anchored, because not every harness compares a plain name whole. */
export function toolMatcher(hook: Hook): string | undefined {
  const matcher = matcherOf(hook);
  if (hook.tools && !hook.matcher) return `^(${matcher})$`;
  return matcher === "*" ? undefined : matcher;
}

export function describeHook(hook: Hook): string {
  return `The ${hook.on} hook \`${hook.run?.join(" ") ?? hook.shell ?? hook.native?.type}\``;
}

/** The hooks that start a program on one of these events. The rest are reported. */
export function hooksOn(draft: Draft, events: readonly string[]): Hook[] {
  return draft.bundle.components.hooks.filter((hook) => {
    if (hook.native) return draft.omit(describeHook(hook), "only Claude Code runs this type of hook");
    return events.includes(hook.on) || draft.omit(describeHook(hook), "the format has no such event");
  });
}

/** Needs CLAUDE_PLUGIN_ROOT in its environment. */
export function shellLine(draft: Draft, hook: Hook): string {
  const words = hook.run?.map((word) =>
    findFile(draft.bundle.files, word) ? `"\${CLAUDE_PLUGIN_ROOT}"/${shellWord(word)}` : shellWord(word),
  );
  let line = words?.join(" ") ?? hook.shell ?? "";
  if (words || /\$\{?PLUGIN_(ROOT|DATA)/.test(line)) {
    line = `export PLUGIN_ROOT="\${CLAUDE_PLUGIN_ROOT}" PLUGIN_DATA="\${CLAUDE_PLUGIN_DATA}"; ${line}`;
  }
  // A shell gives 126 or 127 when it cannot start a program, and 2 is the exit code that denies.
  return hook.required ? `(${line}\n); s=$?; case $s in 126|127) exit 2;; esac; exit $s` : line;
}

export function routerHooks(draft: Draft, profile: Profile): Hook[] {
  const additionalContext = contextText(draft, profile);
  if (additionalContext === undefined) return [];
  const path = `${SUPPORT}/${profile.id}/router.json`;
  draft.json(path, { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } });
  return [{ on: "session-start", matcher: "startup|clear|compact", shell: `cat "\${CLAUDE_PLUGIN_ROOT}/${path}"` }];
}

export function eventMap(draft: Draft, hooks: readonly Hook[]): Record<string, object[]> {
  const groups = new Map<string, object[]>();
  for (const hook of hooks) {
    const handler: JsonObject = hook.native ?? { type: "command", command: shellLine(draft, hook) };
    const group = { matcher: toolMatcher(hook), hooks: [{ timeout: hook.timeout, ...handler, ...hook.extra }] };
    const event = pluginEventName(hook.on);
    groups.set(event, [...(groups.get(event) ?? []), group]);
  }
  return Object.fromEntries(groups);
}
