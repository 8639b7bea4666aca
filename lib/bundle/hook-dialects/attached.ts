// A Claude plugin's monitors and status line. They are hooks to the gate, but the harness reads their output as it comes.
import type { JsonObject } from "../../support/json.ts";
import { defined, unlessEmpty } from "../../support/values.ts";
import type { Hook } from "../model.ts";

export const MONITOR = { on: "claude-monitor", dialect: { harness: "claude", event: "Monitor" } } as const;
export const STATUS_LINE = { on: "claude-status-line", dialect: { harness: "claude", event: "StatusLine" } } as const;

export function isAttached({ on }: Pick<Hook, "on">): boolean {
  return on === MONITOR.on || on === STATUS_LINE.on;
}

/** Such a hook, with the line that starts it. */
export interface AttachedHook extends Pick<Hook, "on" | "extra"> {
  readonly command: string;
}

/** The hooks as a manifest declares them. Only keys that start nothing are taken from `extra`. */
export function attachedFields(hooks: readonly AttachedHook[]): {
  monitors?: JsonObject[];
  subagentStatusLine?: JsonObject;
} {
  const monitors = hooks.flatMap(({ on, command, extra: { name, description, when } = {} }) =>
    on === MONITOR.on ? [defined({ name, description, when, command }) as JsonObject] : [],
  );
  const line = hooks.find(({ on }) => on === STATUS_LINE.on);
  return { monitors: unlessEmpty(monitors), subagentStatusLine: line && { type: "command", command: line.command } };
}
