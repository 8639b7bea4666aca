import * as v from "valibot";
import type { JsonObject } from "../support/json.ts";
import { COMPONENTS, SCOPES } from "./profile.ts";

// The kinds of value that the parts of an in-house profile share.
export const optional = v.optional;
export const text = v.pipe(v.string(), v.nonEmpty("must not be empty"));
export const texts = v.array(text);
export const flag = optional(v.boolean());
export const scope = optional(v.picklist(SCOPES));
export const components = v.array(v.picklist(COMPONENTS));
export const variable = v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, "must be the name of a variable"));
export const template = v.record(v.string(), v.unknown()) as v.GenericSchema<JsonObject>;
export const suffix = optional(v.pipe(v.string(), v.regex(/^(\.[\w-]+)+$/, "must be a file ending, such as .md")));
export const pattern = optional(v.pipe(text, v.check(isPattern, "must be a regular expression")));

const path = v.pipe(
  text,
  v.regex(/^(?![\\/]|[A-Za-z]:)(?!(.*[\\/])?\.\.([\\/]|$))[^\\]+$/, "must be relative, with / and without .."),
);
export const ownPath = v.pipe(path, v.regex(/^(?!\{own\})/, "cannot start with {own}"));
export const place = v.union([path, v.strictObject({ project: optional(path), user: optional(path) })]);
export const places = optional(v.array(place));

export const configFiles = v.array(
  v.strictObject({
    path: place,
    at: optional(texts),
    needs: optional(template),
    personal: flag,
    ifPresent: flag,
    wins: flag,
    ifHolds: optional(text),
    replaces: optional(place),
    hides: places,
  }),
);

function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}
