import { parse } from "jsonc-parser";
import { readIfPresent, textOf } from "../support/files.ts";
import { isRecord } from "../support/values.ts";

/** A harness's JSON settings. A file that cannot be read counts as empty, as it does for the harness. */
export function readJsonSettings(file: string): Readonly<Record<string, unknown>> {
  try {
    const document: unknown = parse(textOf(readIfPresent(file) ?? Buffer.alloc(0)));
    return isRecord(document) ? document : {};
  } catch {
    return {};
  }
}
