import { join } from "node:path";
import * as v from "valibot";
import { type SourcePin, sourcePinsSchema } from "../bundle/pins.ts";
import { readJsonc } from "../support/documents.ts";
import { readIfPresent } from "../support/files.ts";
import { validate } from "../support/validate.ts";

export const PINS_FILE = "skilloci.pins.json";

export function readSourcePins(root: string): readonly SourcePin[] {
  const bytes = readIfPresent(join(root, PINS_FILE));
  const origin = { what: PINS_FILE, hint: "Restore it from git, or delete it and run `skilloci pin`." };
  return (
    (bytes && validate(v.object({ sources: sourcePinsSchema }), readJsonc(bytes, PINS_FILE), origin).sources) ?? []
  );
}

export function findPin(
  pins: readonly SourcePin[],
  { from, plugin }: Omit<SourcePin, "resolved">,
): SourcePin | undefined {
  return pins.find((pin) => pin.from === from && pin.plugin === plugin);
}
