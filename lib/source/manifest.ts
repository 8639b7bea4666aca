import validRange from "semver/ranges/valid.js";
import * as v from "valibot";
import { settingNameSchema } from "../bundle/config-schema.ts";
import { HOOK_EVENTS, SETTING_TYPES, TOOL_KINDS } from "../bundle/model.ts";
import { NAME_PATTERN } from "../bundle/paths.ts";
import { readYaml } from "../support/documents.ts";
import { recordOf, validate } from "../support/validate.ts";
import { isRecord } from "../support/values.ts";
import { declaredAccessSchema } from "./access.ts";
import { sourcesSchema } from "./compose/sources.ts";
import { type LintRule, RULES } from "./findings.ts";
import type { Tree } from "./tree.ts";

export const MANIFEST_FILE = "skilloci.yaml";
export const MANIFEST_FILES = [MANIFEST_FILE, "skilloci.yml"] as const;

const about = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.optional(v.pipe(schema, v.description<v.InferOutput<Schema>, string>(description)));
const oneOrMore = <Schema extends v.GenericSchema>(schema: Schema) => v.union([schema, v.array(schema)]);

const word = v.pipe(v.string(), v.nonEmpty("is empty"));
const name = v.pipe(v.string(), v.regex(NAME_PATTERN, "takes letters, digits, `.`, `_` and `-`, with no spaces"));
// Our reader keeps numbers as typed; an editor that checks the schema sees them as numbers.
const scalar = v.union([v.string(), v.number()]);
const table = recordOf(v.string(), v.string());

const hook = v.strictObject({
  name: about("Its name in `hook:NAME`. Default: its script's.", name),
  on: v.picklist(HOOK_EVENTS),
  tool: about("Only for these kinds of tool.", oneOrMore(v.picklist(TOOL_KINDS))),
  run: v.pipe(
    v.union([word, v.pipe(v.array(scalar), v.minLength(1, "is empty"))]),
    v.description("A program and its arguments, or one shell line."),
  ),
  timeout: about(
    "In seconds.",
    v.union([v.pipe(v.string(), v.regex(/^[1-9]\d*$/, "takes whole seconds")), v.number()]),
  ),
  required: about("Deny the action when the hook cannot start.", v.boolean()),
});

const settingValue = v.union([v.string(), v.number(), v.boolean()]);
const setting = v.strictObject({
  description: v.optional(v.string()),
  type: about("Default: string.", v.picklist(SETTING_TYPES)),
  default: v.optional(settingValue),
  options: about("The only values that it takes.", v.array(settingValue)),
  secret: about("Keep the value in the user's keychain, and out of every text.", v.boolean()),
  required: about("A server that names it does not start without a value.", v.boolean()),
});

const rule = v.picklist(Object.keys(RULES) as LintRule[], "is not a lint rule");

export const manifestSchema = v.strictObject({
  $schema: v.optional(v.string()),
  name: about("The bundle's name. Default: the plugin manifest's, else the repository's.", name),
  version: about("A semver tag overrides it.", scalar),
  description: v.optional(v.string()),
  license: v.optional(v.string()),
  author: v.optional(
    v.union([
      v.string(),
      v.strictObject({ name: v.string(), email: v.optional(v.string()), url: v.optional(v.string()) }),
    ]),
  ),
  homepage: v.optional(v.string()),
  repository: v.optional(v.string()),
  keywords: v.optional(v.array(v.string())),
  signing: about("Sign with the CI's identity, which enters a public log.", v.literal("keyless")),
  sources: about("Git references, signed bundles and folders to build on.", sourcesSchema),
  skills: about("Folders or globs; a leading ! excludes.", oneOrMore(word)),
  commands: about("Markdown files, folders or globs; a leading ! excludes.", oneOrMore(word)),
  agents: about("Markdown files, folders or globs; a leading ! excludes.", oneOrMore(word)),
  files: about(
    "What is packed beside the components, in place of the whole tree; a leading ! excludes.",
    oneOrMore(word),
  ),
  instructions: about("Markdown files that every harness always has in context, such as AGENTS.md.", oneOrMore(word)),
  router: about("The skill whose body is in context at start and after compaction.", name),
  mcpServers: about(
    "By name: an entry shaped as in .mcp.json, a server.json entry, the path of a server.json, or false to leave that server out.",
    recordOf(name, v.union([word, v.literal(false), recordOf(v.string(), v.unknown())])),
  ),
  minPackageAge: about(
    "How old a package must be for `pin` to take it, such as 12h or 7d, or 0. Default: 1d.",
    v.union([v.pipe(v.string(), v.regex(/^(0|\d{1,8}[smhd])$/, "takes an age such as 12h or 7d, or 0")), v.literal(0)]),
  ),
  hooks: v.optional(v.array(hook)),
  access: about(
    "By hook:NAME or server:NAME: all that it may read, write, connect to and take from the environment.",
    declaredAccessSchema,
  ),
  settings: about(
    "By name: what each user gives with `skilloci config`.",
    recordOf(settingNameSchema, v.nullable(setting)),
  ),
  tools: about("Programs that must be on PATH, each with a semver range.", recordOf(word, scalar)),
  requires: about(
    "By skill: what `pull --skill` brings with it.",
    recordOf(
      name,
      v.strictObject({
        skills: v.optional(v.array(name)),
        mcpServers: v.optional(v.array(name)),
        tools: v.optional(v.array(word)),
      }),
    ),
  ),
  adapters: about(
    "By harness id.",
    recordOf(
      name,
      v.strictObject({
        files: about("A folder of hand-written files for this harness only.", word),
        bindings: v.optional(
          v.strictObject({ actions: v.optional(table), roles: v.optional(table), tiers: v.optional(table) }),
        ),
      }),
    ),
  ),
  lint: v.optional(
    v.strictObject({
      allow: about(
        "Rules to silence, everywhere or for some files.",
        v.array(v.union([rule, v.strictObject({ rule, files: oneOrMore(word) })])),
      ),
    }),
  ),
});

export type Manifest = v.InferOutput<typeof manifestSchema>;

const withRanges = v.pipe(
  manifestSchema,
  v.forward(
    v.check(
      ({ tools = {} }) => Object.values(tools).every((range) => validRange(String(range)) !== null),
      'each program takes a semver range, such as ">=1.6" or "*"',
    ),
    ["tools"],
  ),
);

export function manifestFileOf(tree: Tree): string | undefined {
  return MANIFEST_FILES.find((path) => tree.has(path));
}

export function readManifest(tree: Tree): Manifest {
  const file = manifestFileOf(tree);
  if (!file) return {};
  const document = readYaml(tree.read(file), file) ?? {};
  // A key whose entries are all commented out reads as null.
  const given = isRecord(document)
    ? Object.fromEntries(Object.entries(document).filter(([, value]) => value !== null))
    : null;
  return validate(withRanges, given, {
    what: file,
    hint: "Correct those fields; docs/reference/source-folder.md lists them all.",
  });
}
