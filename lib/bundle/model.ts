import type { JsonObject } from "../support/json.ts";
import type { Access } from "./access.ts";
import type { Pins } from "./pins.ts";

/** One line of the signed inventory. Paths are relative and use `/`. */
export interface FileEntry {
  readonly path: string;
  readonly size: number;
  readonly sha256: string;
  readonly executable?: true;
}

/** A part that a publisher took from another source. */
export interface Sourced {
  /** A key of the bundle's `origins`: the folder of the inventory that is this part's plugin root. Default: the top. */
  readonly origin?: string;
}

/** One of the sources that a bundle was composed of. */
export interface Origin {
  /** The name of that plugin or bundle, as its own `plugin:name` references spell it. */
  readonly name: string;
  /** The git reference, repository or folder, without credentials. */
  readonly from: string;
  readonly version?: string;
  readonly commit?: string;
  /** The manifest digest of a bundle, or the content digest of a git source. */
  readonly digest?: string;
  /** The public keys whose signatures of it were verified, so that revoking them reaches this bundle too. */
  readonly signedWith?: readonly string[];
  readonly license?: string;
}

/** What a Markdown component's own text lets a harness do without asking. */
export interface TextGrants {
  readonly allowedTools?: readonly string[];
  /** Each inline shell command, and the JSON of each hook and server in its frontmatter. */
  readonly runs?: readonly string[];
}

export interface Skill extends TextGrants, Sourced {
  /** As the frontmatter says; also the installed folder's name. */
  readonly name: string;
  /** The folder that holds `SKILL.md`; `.` when the bundle is the skill. */
  readonly path: string;
  /** The author's own copies for some harnesses, such as `.agents/skills/NAME`, relative to the plugin root. */
  readonly variants?: readonly string[];
}

export type PromptKind = "commands" | "agents";

/** A command or a subagent: one Markdown file. A command's name may hold `/` for a namespace. */
export interface Prompt extends TextGrants, Sourced {
  readonly name: string;
  readonly path: string;
  /** A subagent that is no plugin's, and has frontmatter fields which only such a one may use. */
  readonly loose?: true;
}

export const EXTRA_KINDS = ["workflows", "outputStyles", "rules"] as const;
export type ExtraKind = (typeof EXTRA_KINDS)[number];

/** A single file of a kind that only some harnesses have. */
export interface Extra extends Sourced {
  readonly kind: ExtraKind;
  readonly name: string;
  readonly path: string;
}

export interface LanguageServer extends Sourced {
  readonly name: string;
  readonly command: string;
  readonly args?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** The language of each file ending, such as `.go`. */
  readonly extensionToLanguage: Readonly<Record<string, string>>;
  /** The declaration's other keys, as written. */
  readonly extra?: JsonObject;
}

export const HOOK_EVENTS = ["session-start", "prompt", "before-tool", "after-tool", "stop"] as const;
export const TOOL_KINDS = ["shell", "read", "edit", "search", "web", "mcp"] as const;
export type ToolKind = (typeof TOOL_KINDS)[number];

/** Has exactly one of `run`, `shell` and `native`. Without a `dialect`, scripts speak as in a Claude plugin. */
export interface Hook extends Sourced {
  /** Its name as a part. Default: taken from its script, else its event. */
  readonly name?: string;
  /** One of HOOK_EVENTS, or a Claude plugin's further event in kebab case (`pre-compact`). */
  readonly on: string;
  readonly tools?: readonly ToolKind[];
  /** A Claude plugin's regular expression over its tool names or session sources. */
  readonly matcher?: string;
  /** A program and its arguments. An argument that is a path of the inventory is made absolute. */
  readonly run?: readonly string[];
  /** A whole shell line, run with the plugin root in its environment. */
  readonly shell?: string;
  /** A Claude handler that starts no program (`type: prompt`), passed on as written. */
  readonly native?: JsonObject;
  /** In seconds. */
  readonly timeout?: number;
  /** Denies the action when the hook cannot start. */
  readonly required?: true;
  readonly access?: Access;
  /** The harness whose protocol the script speaks, with the event and any tool matcher as they were written. */
  readonly dialect?: { readonly harness: string; readonly event: string; readonly matcher?: string };
  /** The handler's other keys, as written. */
  readonly extra?: JsonObject;
}

/** Text may hold `${settings.KEY}`, `${VAR}`, `${VAR:-default}`, `${PLUGIN_ROOT}` and `${PLUGIN_DATA}`, and no other placeholder. */
export type McpServer = StdioServer | RemoteServer;

interface ServerOptions extends Sourced {
  /** Opts out of recording the tool surface, for a server that needs credentials to start. */
  readonly surface?: false;
  /** Keys that we do not know, as written. */
  readonly extra?: JsonObject;
}

export interface StdioServer extends ServerOptions {
  readonly type: "stdio";
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd?: string;
  /** Lets the pinned package's install scripts run. */
  readonly installScripts?: true;
  readonly access?: Access;
}

export interface RemoteServer extends ServerOptions {
  readonly type: "http" | "sse";
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
}

/** A value that each user gives once, with `skilloci config`. */
export interface Setting extends Sourced {
  readonly name: string;
  readonly description?: string;
  /** Default: any text. */
  readonly type?: (typeof SETTING_TYPES)[number];
  readonly default?: string;
  readonly options?: readonly string[];
  readonly min?: number;
  readonly max?: number;
  readonly secret?: true;
  readonly required?: true;
  /** A server's `${VARIABLE}` of this name means the setting, and never the environment. */
  readonly variable?: string;
  /** Every hook and stdio server of its source gets it in that variable. */
  readonly exported?: true;
  /** A skill, command or subagent names it. */
  readonly inTexts?: true;
}

export const SETTING_TYPES = ["string", "number", "boolean", "directory", "file"] as const;

export interface Requirements {
  readonly skills?: readonly string[];
  readonly mcpServers?: readonly string[];
  readonly tools?: readonly string[];
}

/** What a source's plugin manifest says, beyond its parts. */
export interface PluginSource {
  /** The packaging that it was written for. */
  readonly format: string;
  /** The files and folders that it lists. A part's native name depends on these. */
  readonly commands?: readonly string[];
  readonly agents?: readonly string[];
  /** The author's name for each server whose own cannot be that of a part. */
  readonly servers?: Readonly<Record<string, string>>;
  /** The servers that may push messages into a session which the user started for that. */
  readonly channels?: readonly { readonly server: string; readonly displayName?: string }[];
  /** The subagent that leads the main conversation, as the plugin's settings name it. */
  readonly agent?: string;
  /** The files of its colour themes. */
  readonly themes?: readonly string[];
}

/** A file whose text is always in context, after the router's. */
export interface Instructions extends Sourced {
  readonly path: string;
  /** The only harness that gets it, where the source has a manifest for each. */
  readonly harness?: string;
}

export interface Components {
  readonly skills: readonly Skill[];
  readonly commands: readonly Prompt[];
  readonly agents: readonly Prompt[];
  readonly hooks: readonly Hook[];
  readonly mcpServers: Readonly<Record<string, McpServer>>;
  readonly settings?: readonly Setting[];
  readonly extras?: readonly Extra[];
  readonly languageServers?: readonly LanguageServer[];
  /** What the source has and no harness will get, for `pull` to name. */
  readonly omitted?: readonly string[];
  /** The plugin's name in its own `plugin:name` references, where that is not the bundle's. */
  readonly namespace?: string;
  /** Artifacts from before 0.3.0 lack it. */
  readonly plugin?: PluginSource;
  readonly instructions?: readonly Instructions[];
  /** The skill whose body is in context at start and after compaction. */
  readonly router?: string;
  /** Programs that must be on PATH, each with a semver range. */
  readonly tools: Readonly<Record<string, string>>;
  /** By skill name. */
  readonly requires: Readonly<Record<string, Requirements>>;
  /** By harness id. */
  readonly adapters: Readonly<Record<string, AdapterSettings>>;
}

export const NO_COMPONENTS: Components = {
  skills: [],
  commands: [],
  agents: [],
  hooks: [],
  mcpServers: {},
  tools: {},
  requires: {},
  adapters: {},
};

export interface AdapterSettings {
  /** A folder of the inventory that holds hand-written files for this harness only. */
  readonly files?: string;
  readonly bindings?: Readonly<Partial<Record<"actions" | "roles" | "tiers", Readonly<Record<string, string>>>>>;
}

export interface Metadata {
  readonly name: string;
  readonly version?: string;
  readonly description?: string;
  readonly license?: string;
  readonly author?: { readonly name: string; readonly email?: string; readonly url?: string };
  readonly homepage?: string;
  readonly repository?: string;
  readonly keywords?: readonly string[];
}

/** What a bundle says it holds. */
export interface BundleIndex extends Metadata {
  readonly components: Components;
  readonly pins: Pins;
  /** By the folder of the inventory that holds each source's files. */
  readonly origins?: Readonly<Record<string, Origin>>;
  /** Of the skills, commands and subagents, by `KIND:NAME`. They are no part of the code id. */
  readonly descriptions?: Readonly<Record<string, string>>;
  /** Sorted by path. */
  readonly files: readonly FileEntry[];
}

/** A bundle whose files can be read: from a source folder, or from verified layers. */
export interface Bundle extends BundleIndex {
  /** The whole of a file of the inventory. */
  read(path: string): Buffer;
  /** The same bytes in pieces, for files that may be large. */
  stream(path: string): Iterable<Buffer> | AsyncIterable<Buffer>;
}

/** A file that we generate. */
export interface GeneratedFile {
  readonly path: string;
  readonly content: Buffer;
  readonly executable?: true;
}
