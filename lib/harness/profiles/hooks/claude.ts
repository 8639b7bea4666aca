import type { HookDialect } from "../../hook-dialect.ts";
import { EVENTS, HOOK_GROUP, NESTED_CONTEXT } from "./shared.ts";

export const CLAUDE_HOOKS: HookDialect = {
  channel: "config",
  files: [
    { path: { project: "{own}/settings.local.json" }, at: ["hooks"], personal: true },
    { path: "{own}/settings.json", at: ["hooks"] },
  ],
  rootOnly: true,
  events: EVENTS,
  entry: HOOK_GROUP,
  sessionEndWait: 60,
  // Task is the former name, which matchers may still use.
  protocol: { native: true, context: NESTED_CONTEXT, tools: { Agent: ["Agent"], Task: ["Agent"] } },
};
