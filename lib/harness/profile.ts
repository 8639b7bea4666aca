import type { Json, JsonObject } from "../support/json.ts";
import type { HookDialect } from "./hook-dialect.ts";
import type { PluginDialect } from "./plugin-dialect.ts";

export const SCOPES = ["project", "user"] as const;
export type Scope = (typeof SCOPES)[number];

/** What a bundle can give a harness. `files` are the author's hand-written files for it. */
export const COMPONENTS = [
  "skills",
  "commands",
  "agents",
  "router",
  "bindings",
  "hooks",
  "mcpServers",
  "files",
  "workflows",
  "outputStyles",
  "rules",
  "instructions",
  "languageServers",
] as const;
export type Component = (typeof COMPONENTS)[number];

export type Tier = "verified" | "declared" | "observe-only" | "unsupported";

/**
 * A path below the project, or below the home folder at user scope; or one such path for each scope that has it.
 * It may start with `{own}` (the harness's folder), `~`, `${VAR}` or `${VAR:-~/default}`.
 * A path whose variable is unset and has no default does not apply.
 */
export type Place = string | { readonly project?: string; readonly user?: string };

/** Everything that we know of a harness. It is pure data, so that YAML can say the same. */
export interface Profile {
  readonly id: string;
  readonly title: string;
  /** The harness's own folder. At user scope, the first that applies. */
  readonly folder: { readonly project: string; readonly user: readonly string[] };
  /** Any one of these shows that the harness is here. Folders are places. */
  readonly detect?: {
    readonly programs?: readonly string[];
    readonly folders?: readonly Place[];
    readonly variables?: readonly string[];
  };
  /** Every folder that it reads skills from, the best first. */
  readonly skills: readonly SkillFolder[];
  /** For a harness that will not read what git ignores: its own ignore file, in which that can be undone. */
  readonly ignoreFile?: string;
  /** What it replaces with a skill's own folder in a SKILL.md. Such a harness runs a skill's inline commands too. */
  readonly skillVariable?: string;
  /** It offers each skill as a command, and then runs whatever looks like inline shell, also in the middle of a word. */
  readonly skillShell?: boolean;
  /** What keeps a skill from the model: `disable-model-invocation`, or the policy in `agents/openai.yaml`. */
  readonly userOnlySkills?: "frontmatter" | "policy";
  /** For a harness that asks before it reads outside the folder that it works in. */
  readonly access?: ReadAccessSetting;
  /** Without this, commands are delivered as skills. */
  readonly commands?: PromptDialect;
  readonly agents?: PromptDialect;
  readonly workflows?: { readonly folder: Place };
  readonly outputStyles?: { readonly folder: Place };
  /** Default: the router's channel, if that is a rules folder. */
  readonly rules?: RuleDialect;
  readonly languageServers?: LanguageServerDialect;
  readonly router?: RouterChannel;
  /** For instructions, and for rules where it has no folder for them. Default: the router's channel. */
  readonly instructions?: RouterChannel;
  readonly hooks?: HookDialect;
  readonly mcpServers?: ServerDialect;
  /** Why a component is not installed where the profile has no place for it. */
  readonly unsupported?: Readonly<Partial<Record<Component, string>>>;
  /** Components that are listed and never written. */
  readonly observeOnly?: readonly Component[];
  readonly approvals?: readonly Approval[];
  readonly settings?: readonly RequiredSetting[];
  /** What the loading tests saw the real program do. */
  readonly verified?: { readonly versions: readonly string[] } & Readonly<Record<Scope, readonly Component[]>>;
  /** A built-in native packaging. An in-house harness gives `manifest` instead. */
  readonly packaging?: string;
  /** A bundle that was written in that packaging is installed as a plugin. */
  readonly plugins?: PluginDialect;
  /** The variable that it replaces with the plugin root, in the texts of a native plugin. */
  readonly rootVariable?: string;
  /** It calls a native plugin's parts `plugin:name`. */
  readonly qualifiesNames?: boolean;
  readonly manifest?: { readonly path: string; readonly template: JsonObject };
  /** Commands that install the native plugin, with `{dir}` and `{name}`. */
  readonly pluginInstall?: readonly string[];
}

/** `unless` names a variable that stops the harness from reading the folder. */
export type SkillFolder = Place | { readonly path: Place; readonly unless: string };

/** How a command or subagent is written. */
export interface PromptDialect {
  readonly folder: Place;
  /** `source` keeps the author's file; the others write `fields`. */
  readonly format: "source" | "markdown" | "toml" | "json";
  /** Default: the format's usual one. */
  readonly suffix?: string;
  /**
   * A template with `{name}`, `{description}`, `{argumentHint}`, `{model}`, `{userOnly}`, `{tools}`, `{denied}` and,
   * outside Markdown, `{body}`.
   */
  readonly fields?: JsonObject;
  /** Whether a namespace is a subfolder. Otherwise it is joined to the name with `-`. */
  readonly nested?: boolean;
  /** What joins a namespace to the name when the command is called. Default: a colon. */
  readonly separator?: string;
  /** It takes only names of lower-case letters, digits and hyphens. */
  readonly lowerCase?: boolean;
  /** What stands for `$ARGUMENTS`. */
  readonly arguments?: string;
  /** It fills `$1`, `$2` and so on. */
  readonly positional?: boolean;
  /** How a command is run before the text is sent, written for one called `COMMAND`. */
  readonly shell?: string;
  /** Without this, a subagent that may not write or run commands is skipped. */
  readonly limits?: ToolLimits;
  /** Two-character openers that make the harness run or read something. */
  readonly openers?: readonly string[];
}

/** How a subagent is held to its tools. */
export interface ToolLimits {
  /** The harness's tools for each of Claude Code's. Those that are granted fill `{tools}`. */
  readonly tools: Readonly<Record<string, readonly string[]>>;
  /** It takes a table of what is withheld, `{denied}`. `servers` are the rows that withhold every MCP tool. */
  readonly denies?: { readonly servers?: JsonObject };
}

/** The setting that lets the agent read a plugin's files. */
export interface ReadAccessSetting {
  readonly files: readonly ConfigFile[];
  /** An item of the list there, with the `{folder}` or a gitignore `{pattern}` for it. */
  readonly rule: string;
  /** Makes `rule` a key, with this value. */
  readonly value?: string;
  /** It asks for the project's own files too, when it was started in a subfolder. */
  readonly fromSubfolders?: boolean;
}

export interface RuleDialect {
  /** It loads the rules of a native plugin too. */
  readonly inPlugins?: boolean;
  readonly folder: Place;
  readonly suffix?: string;
  /** The frontmatter of a rule that always applies. */
  readonly frontmatter?: JsonObject;
  /** That of a rule for some files: a template with the list `{globs}`, or `{globLine}` with commas. */
  readonly forFiles?: JsonObject;
  /** That of a rule which the model picks by its `{description}`. */
  readonly onRequest?: JsonObject;
}

export type LanguageServerDialect =
  /** A folder in which it finds plugins, and the path of a plugin's manifest. */
  | { readonly folder: Place; readonly manifest: string }
  /** `entry` has `{command}`, `{args}`, `{argv}`, `{env}`, `{extensions}`, `{extensionToLanguage}` and `{initialization}`. */
  | { readonly files: readonly ConfigFile[]; readonly entry: JsonObject };

/** One of the files that may hold our entries. The first that is there is used, else the first that may be created. */
export interface ConfigFile {
  /** Its ending gives the format: `.toml`, `.md`, else JSON. */
  readonly path: Place;
  readonly at?: readonly string[];
  /** Fields that the file needs beside our entries. */
  readonly needs?: JsonObject;
  /** One person's own, and never committed. New entries go there, unless the install is vendored. */
  readonly personal?: boolean;
  /** Never created. */
  readonly ifPresent?: boolean;
  /** One person's own, which the harness reads in place of the others. Vendored entries never go there. */
  readonly wins?: boolean;
  /** Never created, and used only when it has this key. */
  readonly ifHolds?: string;
  /** Not created while this other file is there, as it would take its place. */
  readonly replaces?: Place;
  /** Files that some neighbour stops reading once this one is there. */
  readonly hides?: readonly Place[];
}

/** How text gets into the model's context at start and after compaction. */
export type RouterChannel = {
  /** The most bytes that the harness keeps. */
  readonly limit?: number;
  /** Instruction files that it reads anyway. A block written there for another harness serves this one too. */
  readonly alsoReads?: readonly Place[];
  /** Instruction files that it reads only in some projects, so that a block there cannot be relied on. */
  readonly mayRead?: readonly Place[];
  /** Its own instruction files. It reads those of `mayRead` only if none of these exists, or if one imports them. */
  readonly prefers?: readonly Place[];
} /** `matcher` picks the kinds of session start that come without the text. */ & (
  | { readonly channel: "hook"; readonly matcher?: string }
  /** `source` is JavaScript that finds the text in `TEXT`. */
  | { readonly channel: "plugin"; readonly folder: Place; readonly source: string }
  | {
      readonly channel: "rules";
      readonly folder: Place;
      readonly suffix?: string;
      readonly frontmatter?: JsonObject;
      /** For a harness that reads only the files that a list in its config names. */
      readonly listedIn?: readonly ConfigFile[];
    }
  | { readonly channel: "block"; readonly files: readonly ConfigFile[] }
);

export interface ServerDialect {
  readonly files: readonly ConfigFile[];
  /** Servers are items of a list. Otherwise they are keyed by name. */
  readonly list?: boolean;
  /** A template with `{name}`, `{command}`, `{args}`, `{argv}`, `{env}` and `{variables}`. */
  readonly stdio: JsonObject;
  /** A template with `{name}`, `{url}`, `{headers}`, `{bearerVariable}` and `{headerVariables}`. */
  readonly http?: JsonObject;
  readonly sse?: JsonObject;
  readonly secrets?: SecretSyntax;
  /** A regular expression for text that the harness would expand or run. */
  readonly active?: string;
  /** Keys of a declaration, beyond those that we know, that are passed on. */
  readonly keeps?: readonly string[];
  /** Keys that the harness drops when it rewrites its file. */
  readonly mayLose?: readonly string[];
}

/** How each field refers to a variable, written for one named `VAR`. */
export interface SecretSyntax {
  readonly env?: string;
  readonly headers?: string;
  readonly url?: string;
  /** `${VAR:-default}` works too. */
  readonly defaults?: boolean;
  /** A stdio server gets the harness's whole environment. */
  readonly inherited?: boolean;
  /** References work in this scope alone. */
  readonly scope?: Scope;
}

/** Something that only the user may grant. */
export interface Approval {
  readonly components: readonly Component[];
  readonly scope?: Scope;
  readonly problem: string;
  readonly fix: string;
  /** It is asked for again whenever those components change. */
  readonly renews?: boolean;
  /** Any one of these shows that it was granted. We only ever read them. */
  readonly records?: readonly SettingCondition[];
}

/** A setting that hides what we install: when any of `when` holds, or while none of `unless` does. */
export interface RequiredSetting {
  readonly components: readonly Component[];
  readonly problem: string;
  readonly fix: string;
  readonly when?: readonly SettingCondition[];
  readonly unless?: readonly SettingCondition[];
}

/** Holds when the value at `at` is one of `is`, or without `is`, when it is there and neither false nor empty. */
export interface SettingCondition {
  /** Looked for in each scope that the place has. */
  readonly file: Place;
  /**
   * Keys, or items of a list. `{project}` is the project's path, `{folder}` that or any folder above it,
   * and `{own}` the harness's folder. A final `*` matches any ending.
   */
  readonly at: readonly string[];
  readonly is?: readonly Json[];
}
