import * as v from "valibot";
import type { Json } from "../support/json.ts";
import { configFiles, flag, optional, pattern, place, template, text, texts, variable } from "./profile-fields.ts";

export const lookups = optional(
  v.array(v.strictObject({ file: place, at: texts, is: optional(v.array(v.unknown() as v.GenericSchema<Json>)) })),
);

const events = v.record(text, v.pipe(v.string(), v.regex(/^[A-Za-z][\w.-]*$/, "must be the name of an event")));
const anyHooks = {
  events,
  protocol: optional(
    v.strictObject({
      native: flag,
      dialect: optional(text),
      tools: optional(v.record(text, texts)),
      mcpTools: pattern,
      context: optional(template),
      deny: optional(v.record(text, template)),
      ask: optional(template),
      update: optional(template),
      replace: optional(template),
      halt: optional(template),
      warn: optional(template),
      needsReply: flag,
      longestWait: optional(v.pipe(v.number("must be a number, without quotes"), v.minValue(11))),
    }),
    {},
  ),
  unheard: optional(texts),
  guest: optional(v.strictObject({ of: texts, variable })),
  offWhen: lookups,
  rootOnly: flag,
  readsMainCheckout: flag,
};
export const hookDialectSchema = v.variant("channel", [
  v.strictObject({
    ...anyHooks,
    channel: v.literal("config"),
    files: configFiles,
    entry: template,
    list: flag,
    regex: flag,
    mcpEvents: optional(events),
    refusal: optional(template),
    reviewedIn: optional(place),
    shortWait: flag,
    sessionEndWait: optional(v.pipe(v.number("must be a number, without quotes"), v.minValue(1))),
    cmd: flag,
    // Has no effect, since no entry fails any more.
    deniesOnFailure: flag,
  }),
  v.strictObject({ ...anyHooks, channel: v.literal("plugin"), folder: place, source: text }),
]);
