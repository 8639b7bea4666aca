export interface Flag {
  readonly help: string;
  /** The value's name in help. A flag without one is a switch. */
  readonly value?: string;
  /** May be repeated, and takes commas. */
  readonly list?: true;
  /** The one command for which it may be repeated. The values arrive joined by commas. */
  readonly listFor?: string;
  readonly short?: string;
}

export const FLAGS = {
  json: { help: "Print one JSON document on stdout, failures included" },
  help: { help: "Show this help", short: "h" },

  plugin: { value: "NAME", listFor: "pull", help: "Take one plugin of a marketplace; `pull` takes a list" },
  "allow-unpinned": { help: "Accept servers that could be pinned and are not" },
  shape: { value: "SHAPE", help: "`artifact` (default), or `image` for a registry that refuses custom types" },
  output: { value: "PATH", help: "Where to write", short: "o" },
  out: { value: "DIR", help: "Write into this folder" },
  check: { help: "Write nothing; exit 4 if the files are stale" },
  update: { help: "Resolve again what is already pinned" },
  strict: { help: "Fail on warnings too" },
  all: { help: "Everything: each finding of `lint`, each project for `status`, each bundle for `remove`" },
  everywhere: { help: "Take out all that skilloci wrote for you, in every project and in your home" },
  message: { value: "TEXT", help: "Why the version is deprecated" },
  use: { value: "REF", help: "What to use instead" },
  undo: { help: "Withdraw the deprecation" },
  attest: { help: "Also attach a signed SBOM and provenance" },
  "with-packages": { help: "Also carry the pinned servers' packages" },
  platform: { value: "OS/ARCH", list: true, help: "Carry packages for these platforms (default: this one)" },

  read: { value: "PATH", list: true, help: "Let it read this file or folder" },
  write: { value: "PATH", list: true, help: "Let it read and write this file or folder" },
  host: { value: "HOST", list: true, help: "Let it connect to this host, or HOST:PORT" },
  env: { value: "NAME", list: true, help: "Pass it this variable" },
  unconfined: { help: "Run it outside the sandbox, with all your variables" },
  reset: { help: "Take back all that you allowed it" },

  key: { value: "FILE", help: "A cosign key: private or a KMS URI to sign, public to trust" },
  keyless: { help: "Sign with the CI's identity, which enters a public log" },
  unsigned: { help: "Do not sign" },
  "fulcio-url": { value: "URL", help: "A private Sigstore's certificate authority" },
  "rekor-url": { value: "URL", help: "A private Sigstore's log" },
  "timestamp-url": { value: "URL", help: "A timestamp authority" },
  "signing-config": { value: "FILE", help: "A Sigstore signing config, in place of the three URLs" },
  identity: { value: "ID", help: "Trust this keyless identity" },
  issuer: { value: "URL", help: "The identity's OIDC issuer" },
  "source-repository": { value: "URL", help: "Also require the identity to have built this repository" },
  "allow-unsigned": { help: "Accept the bundle without a signature, and record that" },
  "trusted-root": { value: "FILE", help: "A private Sigstore's trusted root" },
  "signers-from-policy": { help: "Lock no signer, and trust those that the policy names" },
  policy: { value: "FILE", help: "Also obey this policy" },

  harness: { value: "NAMES", list: true, help: "Harness ids or YAML profiles (default: installed and detected)" },
  global: { help: "Use the user's own lockfile and folders, not a project's", short: "g" },
  project: { value: "DIR", help: "The project's folder (default: found from here)" },
  skill: {
    value: "NAMES",
    list: true,
    help: "Install only these skills, those chosen before and what they require; `*` for all",
  },
  exclude: { value: "PARTS", list: true, help: "Leave out these parts, each as KIND:NAME; `none` for all again" },
  as: { value: "NAME", help: "Lock the bundle under this name" },
  vendor: { help: "Prepare the installed files to be committed" },
  "plugin-dir": { value: "DIR", help: "Unpack the harness's native plugin here instead of installing" },
  "dry-run": { help: "Show what would change, and change nothing" },
  force: { help: "Replace what is in the way; local files are backed up first" },
  yes: { help: "Accept new capabilities without asking", short: "y" },
  auto: { help: "For automation: install only what was accepted before, quietly, and always exit 0" },
  "lockfile-only": { help: "Write only the lockfile" },
  remove: { help: "Drop the patch" },
  off: { help: "Undo it" },
  latest: { help: "Move past the locked range, to the highest stable version" },
  servers: { help: "Also start each MCP server and compare what it offers" },
  probe: { help: "Also ask each harness's own CLI what it loaded" },

  stdin: { help: "Read the value from stdin" },
  command: { value: "LINE", help: "Run this shell line for the value, each time that it is needed" },
  unset: { help: "Forget the value" },

  offline: { help: "Use only the cache and the store" },
  "plain-http": { help: "Talk to the registry without TLS" },
  "ca-file": { value: "FILE", help: "Also trust this certificate authority" },
  username: { value: "NAME", help: "The registry user", short: "u" },
  "password-stdin": { help: "Read the password or token from stdin" },

  format: { value: "FORMAT", help: "`text` (default) or `markdown`" },
  patch: { help: "Also show the changed lines" },
  catalog: { value: "REF", help: "Search this catalogue" },
  "bundle-key": {
    value: "FILES",
    list: true,
    help: "Public keys that sign the listed bundles, if not the catalogue's own",
  },
  intro: { value: "FILE", help: "Markdown that tells a newcomer how to get skilloci and the key" },
  "well-known": { help: "Also serve the skills at /.well-known/agent-skills/" },
  limit: { value: "N", help: "Show at most this many hits" },
} as const satisfies Record<string, Flag>;

export type FlagName = keyof typeof FLAGS;

export type Flags = {
  readonly [Name in FlagName]?: (typeof FLAGS)[Name] extends { list: true }
    ? string[]
    : (typeof FLAGS)[Name] extends { value: string }
      ? string
      : boolean;
};
