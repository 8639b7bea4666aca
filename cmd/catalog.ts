import type { FlagName } from "./flags.ts";

export interface CommandSpec {
  readonly group: "Publish" | "Install" | "Look up" | "Set up";
  /** Positional arguments: `[optional]`, `MANY...`. */
  readonly args: string;
  readonly summary: string;
  readonly flags: readonly FlagName[];
}

const REGISTRY = ["plain-http", "ca-file"] as const;
const FETCH = ["offline", ...REGISTRY] as const;
const SIGN = ["key", "keyless", "fulcio-url", "rekor-url", "timestamp-url", "signing-config", "trusted-root"] as const;
const SIGNER = ["key", "identity", "issuer", "source-repository", "trusted-root"] as const;
const TRUST = [...SIGNER, "allow-unsigned", "policy"] as const;
const SCOPE = ["global", "project"] as const;
const WRITE = ["dry-run", "force"] as const;
const PACK = ["plugin", "allow-unpinned", "shape"] as const;

function command(group: CommandSpec["group"], args: string, summary: string, ...flags: FlagName[]): CommandSpec {
  return { group, args, summary, flags };
}

// biome-ignore format: one command a line reads as a table
export const COMMANDS: ReadonlyMap<string, CommandSpec> = new Map(Object.entries({
  init: command("Publish", "[DIR]", "Write a commented skilloci.yaml from what is there", "plugin", "force"),
  lint: command("Publish", "[DIR]", "Check a source for what cannot work or must not ship", "plugin", "harness", "strict", "all"),
  pin: command("Publish", "[DIR]", "Pin the code and tools of each MCP server", "plugin", "update", "check", "yes", ...REGISTRY),
  generate: command("Publish", "[DIR]", "Write each harness's native packaging", "plugin", "out", "check", "force"),
  link: command("Publish", "[DIR]", "Install a working tree, unsigned, so that edits show at once", "plugin", "harness", ...SCOPE, ...WRITE, "policy"),
  keygen: command("Publish", "", "Make a signing key: the default one, or --output PREFIX", "output", "force"),
  pack: command("Publish", "[DIR]", "Write a bundle to one archive file: --output FILE.tar", "output", ...PACK, "with-packages", "platform", ...SIGN, ...WRITE, ...FETCH),
  push: command("Publish", "REF [DIR]", "Pack, sign and publish a bundle", ...PACK, "attest", ...SIGN, "unsigned", ...WRITE, ...FETCH),
  sign: command("Publish", "REF", "Add a signature to a published bundle", ...SIGN, ...REGISTRY),
  deprecate: command("Publish", "REF", "Mark a published version as no longer to be used", "message", "use", "undo", ...SIGN, ...REGISTRY),

  pull: command("Install", "[REF]", "Install what the lockfile names, or add a bundle to it", "harness", ...SCOPE, "plugin", "skill", "exclude", "as", "vendor", "plugin-dir", "auto", ...WRITE, "yes", "allow-unpinned", ...TRUST, "signers-from-policy", ...FETCH),
  import: command("Install", "", "Take over from other installers, or with --out write hand-written parts as a source", "out", "harness", ...SCOPE, ...WRITE, "yes", "allow-unpinned", "policy", ...FETCH),
  verify: command("Install", "[REF]", "Check the install, or a reference, against its signature", "harness", ...SCOPE, "servers", "strict", ...TRUST, ...FETCH),
  doctor: command("Install", "", "Verify, and check all else that the bundles need here", "harness", ...SCOPE, "probe", "strict", "policy", ...FETCH),
  status: command("Install", "", "Show what is installed where, and what is not ours", ...SCOPE, "all", "policy"),
  outdated: command("Install", "", "List locked bundles that have a newer version", ...SCOPE, ...FETCH),
  update: command("Install", "[NAME]", "Review and install newer versions", "latest", "lockfile-only", "allow-unpinned", "harness", ...SCOPE, ...WRITE, "yes", "format", "policy", ...FETCH),
  remove: command("Install", "[NAME]", "Uninstall a bundle and take it out of the lockfile, or stop installing for a harness", "all", "everywhere", "harness", ...SCOPE, ...WRITE),
  config: command("Install", "BUNDLE [KEY] [VALUE]", "List or set your own values for a bundle's settings", "stdin", "command", "unset", ...SCOPE, ...FETCH),
  patch: command("Install", "PART...", "Keep your edit of a skill, command or subagent through every pull and update", "remove", ...SCOPE, ...WRITE, "yes", "policy", ...FETCH),
  disable: command("Install", "PART...", "Switch parts off for yourself alone", ...SCOPE, ...WRITE, "policy", ...FETCH),
  enable: command("Install", "PART...", "Switch parts on again", ...SCOPE, ...WRITE, "policy", ...FETCH),
  allow: command("Install", "PART", "Let a hook or server reach more, for yourself alone", "read", "write", "host", "env", "unconfined", "reset", ...SCOPE),
  follow: command("Install", "", "Run `pull --auto` whenever git moves the lockfile, or at each session's start", "off", "harness", ...SCOPE, ...WRITE),
  enforce: command("Install", "", "Refresh the policy, install what it requires, and take out what it forbids", "harness", "dry-run", "policy", ...FETCH),
  trust: command("Install", "add|remove [NAME]", "Change who may sign a locked bundle", ...SIGNER, ...SCOPE, "policy"),

  inspect: command("Look up", "[REF]", "Show what a bundle holds and who signed it; a locked one goes by its name", "plugin", ...SCOPE, ...TRUST, ...FETCH),
  versions: command("Look up", "REPO", "List a repository's versions", ...FETCH),
  diff: command("Look up", "[REF] [REF]", "Show your own edits, or what one version can do that another cannot", "plugin", "format", "patch", ...SCOPE, ...TRUST, ...FETCH),
  sbom: command("Look up", "[REF]", "Print a CycloneDX bill of materials for a bundle, or for the lockfile", "plugin", "output", ...SCOPE, ...TRUST, ...FETCH),
  index: command("Look up", "", "Write the locked skills as JSON Lines for retrieval", "output", ...SCOPE, "policy", ...FETCH),
  search: command("Look up", "QUERY...", "Search the locked skills, or a catalogue", "catalog", "bundle-key", "limit", ...SCOPE, ...TRUST, ...FETCH),
  harnesses: command("Look up", "", "Show what each harness supports, and which are here", "harness"),

  copy: command("Set up", "SRC DST", "Carry a bundle and its signatures to another place", "with-packages", "platform", "force", ...SIGNER, "policy", ...FETCH),
  policy: command("Set up", "push|export [REF] [FILE]", "Publish a signed policy for a fleet, or write harnesses' managed settings", "out", "harness", ...SIGN, "dry-run", ...REGISTRY),
  catalog: command("Set up", "push|site REF [REPO]...", "Publish a signed list of bundles, or write its website", "out", "intro", "well-known", "strict", "bundle-key", ...SIGN, "identity", "issuer", "source-repository", "policy", ...WRITE, ...FETCH),
  login: command("Set up", "REGISTRY", "Store credentials for a registry", "username", "password-stdin", ...REGISTRY),
  logout: command("Set up", "REGISTRY", "Forget a registry's credentials"),
  cache: command("Set up", "[show|prune]", "Show or prune the download cache and the store", ...WRITE),
  completion: command("Set up", "bash|zsh|fish", "Print a shell completion script"),
}));

/** Other installers' names for our commands. */
export const ALIASES: ReadonlyMap<string, string> = new Map(
  Object.entries({ add: "pull", install: "pull", list: "status" }),
);

export function flagsOf(spec: CommandSpec): FlagName[] {
  return [...spec.flags, "json", "help"];
}
