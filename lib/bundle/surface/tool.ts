// Compares one listed tool with its record. The launcher loads this, so it imports no validator.
import canonicalize from "canonicalize";
import { sha256 } from "../../support/digest.ts";
import { isRecord, unlessEmpty } from "../../support/values.ts";
import type { SurfaceEntry } from "../pins.ts";

/** By a text of the record, such as `${PLUGIN_ROOT}`: what may stand in its place on this machine. */
export type LocalTexts = ReadonlyMap<string, readonly string[]>;

export const TOOL_FIELDS = ["name", "title", "description", "inputSchema", "outputSchema", "annotations"];

/** The fields that are recorded, with their defaults. */
export function toolFields(tool: Readonly<Record<string, unknown>>): Record<string, unknown> {
  const fields: Record<string, unknown> = {
    ...tool,
    description: tool.description ?? "",
    inputSchema: tool.inputSchema ?? {},
    annotations: isRecord(tool.annotations) ? unlessEmpty(tool.annotations) : undefined,
  };
  return Object.fromEntries(TOOL_FIELDS.flatMap((key) => ((fields[key] ?? null) === null ? [] : [[key, fields[key]]])));
}

/** `local` is asked only where a text differs. */
export function isAsRecorded(tool: Record<string, unknown>, entry: SurfaceEntry, local: () => LocalTexts): boolean {
  const isSame = (was: unknown, is: unknown): boolean => {
    if (was === is) return true;
    if (typeof was === "string" && typeof is === "string") return isSameText(was, is, local());
    if (Array.isArray(was) && Array.isArray(is))
      return was.length === is.length && was.every((item, index) => isSame(item, is[index]));
    if (!isRecord(was) || !isRecord(is)) return false;
    const keys = Object.keys(was);
    return (
      keys.length === Object.keys(is).length && keys.every((key) => Object.hasOwn(is, key) && isSame(was[key], is[key]))
    );
  };
  // A review follows the digest, so a text that is not the digest's was never agreed to.
  return isSame(entry.surface, toolFields(tool)) && sha256(canonicalize(entry.surface) ?? "") === entry.digest;
}

/** Only this machine's own values may fill a gap in the record, so a server can put no words of its own there. */
export function isSameText(recorded: string, listed: string, local: LocalTexts): boolean {
  const text = listed.replace(/\p{Cs}/gu, "\uFFFD");
  const gaps = [...local.keys()].sort((a, b) => b.length - a.length);
  let ends = [0];
  for (let at = 0; at < recorded.length && ends.length > 0; ) {
    const gap = gaps.find((one) => one && recorded.startsWith(one, at));
    const forms = gap ? [gap, ...(local.get(gap) ?? [])] : [recorded.charAt(at)];
    const next = ends.flatMap((end) => forms.flatMap((form) => (text.startsWith(form, end) ? end + form.length : [])));
    ends = [...new Set(next)];
    at += gap?.length ?? 1;
  }
  return ends.includes(text.length);
}

/** A value, also in the forms that it takes in a URL or in JSON. */
export function formsOf(value: string): string[] {
  return [value, value.trim(), encodeURIComponent(value), encodeURI(value), JSON.stringify(value).slice(1, -1)];
}
