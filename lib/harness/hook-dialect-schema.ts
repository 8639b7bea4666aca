import * as v from "valibot";
import { configFiles, flag, optional, pattern, place, template, text, texts, variable } from "./profile-fields.ts";

const anyHooks = {
  events: v.record(text, v.pipe(v.string(), v.regex(/^[A-Za-z][\w.-]*$/, "must be the name of an event"))),
  protocol: optional(
    v.strictObject({
      native: flag,
      tools: optional(v.record(text, texts)),
      mcpTools: pattern,
      context: optional(template),
      deny: optional(v.record(text, template)),
    }),
    {},
  ),
  unheard: optional(texts),
  guest: optional(v.strictObject({ of: texts, variable })),
};
export const hookDialectSchema = v.variant("channel", [
  v.strictObject({
    ...anyHooks,
    channel: v.literal("config"),
    files: configFiles,
    entry: template,
    list: flag,
    deniesOnFailure: flag,
  }),
  v.strictObject({ ...anyHooks, channel: v.literal("plugin"), folder: place, source: text }),
]);
