import * as v from "valibot";
import { parse } from "yaml";
import { pathProblem } from "../bundle/paths.ts";
import { readYaml } from "../support/documents.ts";
import { textOf } from "../support/files.ts";
import { validate } from "../support/validate.ts";
import { hookDialectSchema, lookups } from "./hook-dialect-schema.ts";
import { COMPONENTS, type Profile } from "./profile.ts";
import {
  components,
  configFiles,
  flag,
  optional,
  ownPath,
  pattern,
  place,
  places,
  scope,
  suffix,
  template,
  text,
  texts,
  variable,
} from "./profile-fields.ts";

const prompts = v.strictObject({
  folder: place,
  format: v.picklist(["source", "markdown", "toml", "json"]),
  suffix,
  fields: optional(template),
  nested: flag,
  separator: optional(text),
  lowerCase: flag,
  arguments: optional(text),
  positional: flag,
  shell: optional(v.pipe(v.string(), v.regex(/COMMAND./, "must hold COMMAND and a closing sign, as in !`COMMAND`"))),
  openers: optional(texts),
  limits: optional(
    v.strictObject({ tools: v.record(text, texts), denies: optional(v.strictObject({ servers: optional(template) })) }),
  ),
});

const inFolder = v.strictObject({ folder: place });
const rules = v.strictObject({
  inPlugins: flag,
  folder: place,
  suffix,
  frontmatter: optional(template),
  forFiles: optional(template),
  onRequest: optional(template),
});

const anyChannel = {
  limit: optional(v.pipe(v.number("must be a number, without quotes"), v.minValue(1))),
  alsoReads: places,
  mayRead: places,
  prefers: places,
};
const router = v.variant("channel", [
  v.strictObject({ ...anyChannel, channel: v.literal("hook"), matcher: pattern }),
  v.strictObject({ ...anyChannel, channel: v.literal("plugin"), folder: place, source: text }),
  v.strictObject({
    ...anyChannel,
    channel: v.literal("rules"),
    folder: place,
    suffix,
    frontmatter: optional(template),
    listedIn: optional(configFiles),
  }),
  v.strictObject({ ...anyChannel, channel: v.literal("block"), files: configFiles }),
]);

const reference = optional(v.pipe(v.string(), v.regex(/VAR/, "must hold VAR, as in ${VAR}")));
const servers = v.strictObject({
  files: configFiles,
  list: flag,
  stdio: template,
  http: optional(template),
  sse: optional(template),
  secrets: optional(
    v.strictObject({ env: reference, headers: reference, url: reference, defaults: flag, inherited: flag, scope }),
  ),
  active: pattern,
  keeps: optional(texts),
  mayLose: optional(texts),
});

const advice = { components, problem: text, fix: text };

/** An in-house profile. It cannot claim to be verified, or name a built-in packaging. */
export const profileSchema = v.strictObject({
  $schema: optional(v.string()),
  id: v.pipe(v.string(), v.regex(/^[a-z][a-z0-9-]{0,63}$/, "must be lower-case letters, digits and hyphens")),
  title: text,
  folder: v.strictObject({ project: ownPath, user: v.pipe(v.array(ownPath), v.minLength(1, "must name a folder")) }),
  detect: optional(v.strictObject({ programs: optional(texts), folders: places, variables: optional(texts) })),
  skills: v.array(v.union([...place.options, v.strictObject({ path: place, unless: variable })])),
  ignoreFile: optional(v.pipe(v.string(), v.regex(/^(\.\w+\/)?\.\w*ignore$/, "must be a name such as .acmeignore"))),
  skillVariable: optional(text),
  skillShell: flag,
  userOnlySkills: optional(v.picklist(["frontmatter", "policy"])),
  access: optional(v.strictObject({ files: configFiles, rule: text, value: optional(text), fromSubfolders: flag })),
  commands: optional(prompts),
  agents: optional(prompts),
  workflows: optional(inFolder),
  outputStyles: optional(inFolder),
  rules: optional(rules),
  languageServers: optional(
    v.union([
      v.strictObject({ folder: place, manifest: ownPath }),
      v.strictObject({ files: configFiles, entry: template }),
    ]),
  ),
  router: optional(router),
  instructions: optional(router),
  hooks: optional(hookDialectSchema),
  mcpServers: optional(servers),
  unsupported: optional(v.record(v.picklist(COMPONENTS), text)),
  observeOnly: optional(components),
  approvals: optional(v.array(v.strictObject({ ...advice, scope, renews: flag, records: lookups }))),
  settings: optional(v.array(v.strictObject({ ...advice, when: lookups, unless: lookups }))),
  manifest: optional(
    v.strictObject({
      path: v.pipe(
        text,
        v.check((name) => pathProblem(name) === undefined, "must be a path inside the plugin"),
      ),
      template,
    }),
  ),
  rootVariable: optional(text),
  qualifiesNames: flag,
  pluginInstall: optional(texts),
});

export function parseProfile(bytes: Uint8Array, file: string): Profile {
  // The shared reader names the line of a syntax error, but makes numbers text, and templates must keep theirs.
  readYaml(bytes, file);
  return validate(profileSchema, parse(textOf(bytes).replace(/\r\n?/g, "\n"), { merge: true }), {
    what: file,
    hint: "Compare it with docs/reference/harness-profiles.md. A value that starts with { needs quotes.",
  });
}
