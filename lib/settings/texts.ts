// Settings that an install holds as plain text: in a skill, command or subagent, and in the URL of a direct server.
import type { Sourced } from "../bundle/model.ts";
import { type KnownSetting, NAMED_SETTING, ofSource } from "../bundle/settings.ts";
import type { Desired, DesiredEntry } from "../install/desired.ts";
import type { Json } from "../support/json.ts";
import type { SettingState } from "./resolve.ts";

/** What a harness runs or reads in when it loads a text. */
const ACTIVE = /```![\s\S]*?(```|$)|!`[^`]*|[!@]\{.*/g;
const INERT = /^[\w@.,:/=+-]*$/;
const IN_URL = /~setting~([^~]+)~/g;

/** What colleagues share can hold only the bundle's own defaults. */
export function sharedStates(states: readonly SettingState[]): SettingState[] {
  return states.map(({ setting }) =>
    setting.secret || setting.default === undefined
      ? { setting, source: "unset" }
      : { setting, source: "default", value: setting.default },
  );
}

/** A value stays text: it adds no frontmatter field and nothing that a harness would run. A secret never enters. */
export function fillText(text: string, part: Sourced, states: readonly SettingState[], headerEnd: number): string {
  const active = [...text.matchAll(ACTIVE)];
  const own = ofSource(
    states.flatMap((state) => (state.setting.fromEnvironment ? [] : { ...state, origin: state.setting.origin })),
    part,
  );
  const filled = text.replace(NAMED_SETTING, (whole, name: string, at: number) => {
    const state = own.find(({ setting }) => setting.name === name);
    if (!state) return whole;
    const value = wordsFor(state);
    const isRun = active.some(({ index, 0: span }) => at >= index && at < index + span.length);
    if (at < headerEnd) {
      const isDescription = text.slice(text.lastIndexOf("\n", at) + 1).startsWith("description:");
      return isDescription && /^\w[\w./-]*$/.test(value) ? value : whole;
    }
    if (!isRun || INERT.test(value)) return value;
    // The author's quotes are unknown, so a value that needs some would be read as code.
    return whole;
  });
  const shapeOf = (one: string): string => `${/^\W*?---/.test(one)} ${one.match(ACTIVE)?.length}`;
  return filled === text || shapeOf(filled) === shapeOf(text) ? filled : text;
}

function wordsFor({ setting: { name, secret, required }, source, value }: SettingState): string {
  if (secret) return "SECRET";
  if (source === "unset") return required ? `(the setting ${name} is not set)` : "";
  return value ?? `(the setting ${name} is given only to hooks and servers)`;
}

/** Stands for a setting in an adapter, which is the same for every user. */
export function urlSlot({ id }: KnownSetting): string {
  return `~setting~${id}~`;
}

/** A server whose URL lacks a required value gets no entry. */
export function withFilledUrls(desired: Desired, states: readonly SettingState[]): Desired {
  if (states.length === 0) return desired;
  const entries = desired.entries.flatMap((entry): DesiredEntry[] => {
    if (!("value" in entry)) return [entry];
    let isComplete = true;
    const json = JSON.stringify(entry.value).replace(IN_URL, (_, id: string) => {
      const { value, setting } = states.find((state) => state.setting.id === id) ?? {};
      if (value === undefined && setting?.required) isComplete = false;
      // A harness expands `${...}` and `{file:...}` in a URL.
      return (value ?? "").replace(/[^\w@.,:/=+?&#%[\]-]+/g, (signs) => encodeURIComponent(signs));
    });
    return isComplete ? [{ ...entry, value: JSON.parse(json) as Json }] : [];
  });
  return { ...desired, entries };
}
