import type { Context } from "../context.ts";
import type { JsonObject } from "../support/json.ts";

/** A managed setting that keeps something from running. */
export interface Stop {
  /** As the harness spells it. */
  readonly setting: string;
  readonly file: string;
  /** What whoever keeps the file can do, where that is more than to lift the setting. */
  readonly remedy?: string;
}

/** What a server really runs or reaches, with its variables filled in where they are known. */
export type ServerTarget = { readonly command: readonly string[] } | { readonly url: string };

export interface ManagedServer {
  readonly name: string;
  readonly target: ServerTarget;
  /** What the harness's entry starts, where that is the launcher. It is all that the harness sees. */
  readonly launcher?: readonly string[];
}

export interface PluginPlace {
  readonly name: string;
  readonly marketplace: string;
  readonly folder: string;
}

/** One harness's managed settings, as they are on this machine. */
export interface ManagedSettings {
  readonly files: readonly string[];
  /** One sentence for each file that could not be read. */
  readonly problems: readonly string[];
  /** Stops every hook, the managed entry too. */
  readonly allHooks?: Stop;
  /** Stops all but managed hooks. */
  readonly ownHooks?: Stop;
  /** Whether the exported entry is there, for an event in the harness's words. */
  hasEntry(event: string): boolean;
  server(server: ManagedServer, plugin?: PluginPlace): Stop | undefined;
  /** For skills, commands or subagents, and for all that a plugin holds. */
  component?(component: string, plugin?: PluginPlace): Stop | undefined;
}

export interface ManagedHarness {
  readonly id: string;
  /** The managed sources that are no files. */
  readonly unseen: string;
  read(context: Context): Promise<ManagedSettings>;
  /** The managed file that holds these entries, by event. Its path is that on Linux. */
  exported(hooks: JsonObject): { readonly path: string; readonly document: JsonObject };
  /** It runs no hook in a folder that is not trusted, not even a managed one. */
  readonly needsTrust?: boolean;
  /** Events beyond those of its profile that get an entry too. */
  readonly moreEvents?: readonly string[];
  /** The lists that the launcher has to apply, since the harness sees only the launcher. */
  launcherStop?(server: ManagedServer, context: Context): Promise<Stop | undefined>;
}
