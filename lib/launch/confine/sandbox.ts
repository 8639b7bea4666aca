// What skilloci asks of a sandbox. landstrip.ts is the one that gives it.

/** All paths are absolute, with their links resolved. */
export interface Rules {
  /** `/` among these opens all that is not `hidden`. */
  readonly read: readonly string[];
  readonly hidden: readonly string[];
  readonly write: readonly string[];
  /** Wins over `write`. */
  readonly sealed: readonly string[];
  /** Globs that are sealed too. They are matched against a path as it is spelled, so a link gets round them. */
  readonly patterns: readonly string[];
  /** Folders that cannot be renamed, and nor can those above them. */
  readonly pinned: readonly string[];
  /** Where it is not open, only the proxy's port and the Unix sockets in `write` can be reached. */
  readonly network: "open" | { readonly proxyPort?: number };
  /** The one Unix socket that an open network leaves out, beside those of D-Bus and systemd. */
  readonly closedSocket?: string;
}

export type FileRules = Omit<Rules, "network" | "closedSocket">;

/** Something that the rules do not allow. */
export interface AccessRequest {
  readonly kind: "read" | "write" | "connect" | "listen" | "descriptor";
  /** A path, or `ADDRESS:PORT`. */
  readonly target: string;
  /** `link` makes a symbolic link at the target. `move` also touches a second path, which the sandbox does not report. */
  readonly effect?: "link" | "move";
  readonly pid?: number;
}

export interface Confinement {
  readonly rules: Rules;
  /** Whether to allow it all the same. Once the launcher has ended, the answer is no. */
  decide(request: AccessRequest): boolean;
  /** Told of each request that failed. */
  refused(request: AccessRequest): void;
  /** Lets what it leaves in the background go on after it. */
  readonly outlives?: boolean;
}
