// The launcher loads this at every call, so it imports nothing.

/** What one hook or server may reach. A part that declares this gets nothing else. */
export interface Access {
  /** Paths: below the project (`.`), below the home folder (`~`), or absolute. */
  readonly read?: readonly string[];
  /** Paths, which it may also read. */
  readonly write?: readonly string[];
  /** `NAME`, `*.NAME` or an address, each with an optional `:PORT`. */
  readonly hosts?: readonly string[];
  /** Names of variables. */
  readonly env?: readonly string[];
}

export const ACCESS_KINDS = ["read", "write", "hosts", "env"] as const;
export type AccessKind = (typeof ACCESS_KINDS)[number];

export const HOST_PATTERN = /^((?:\*\.)?[a-z0-9_](?:[a-z0-9_.-]*[a-z0-9])?|\[[0-9a-f:.]+\])(?::([1-9]\d{0,4}))?$/i;
export const VARIABLE_PATTERN = /^[A-Za-z_]\w*$/;
/** No wildcard, variable or `..`, so that a path means what a reviewer takes it for. */
export const ACCESS_PATH_PATTERN = /^(?!~[^/])(?!(.*\/)?\.\.(\/|$))[^*?$\\\0\r\n]+$/;

const SECRET_NAME =
  /(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY)(_|$)|(^|_)(KEYS?|PASS|AUTH|AUTHORIZATION|PAT|JWT|BEARER|COOKIES?|DSN|WEBHOOK|CONNECTION_STRING)(_|$)|_PWD$|(^|_)(DATABASE|DB)_UR[LI]$|^(OP|BW)_SESSION/i;
const NAMED_VARIABLE = /(?:\$\{?|\b[Ee]nv[.:]|["'`])([A-Z][A-Z0-9_]+)\b|\{([\w\s,:=]{1,2000})\}\s*=\s*\w+\.env\b/g;

export function looksSecret(name: string): boolean {
  return SECRET_NAME.test(name) && !/^GIT_CONFIG_KEY_\d+$/.test(name);
}

/** The variables that look like secrets, among those that a script or a command line names. */
export function secretsNamedIn(text: string): string[] {
  const names = [...text.matchAll(NAMED_VARIABLE)].flatMap(
    ([, one, list]) => one ?? list?.match(/[A-Z][A-Z0-9_]+/g) ?? [],
  );
  return [...new Set(names)].filter(looksSecret);
}

/** `target` is `HOST:PORT`, or another entry of `hosts`. */
export function coversHost(entry: string, target: string): boolean {
  const [, name = "", port] = HOST_PATTERN.exec(entry.toLowerCase()) ?? [];
  const [, host, hostPort] = HOST_PATTERN.exec(target.toLowerCase()) ?? [];
  if (!host || (port && port !== hostPort)) return false;
  if (name === "localhost") return ["localhost", "127.0.0.1", "[::1]"].includes(host);
  return name.startsWith("*.") ? host.endsWith(name.slice(1)) : host === name;
}

export function describeAccess(access: Access): string {
  const said = ACCESS_KINDS.flatMap((kind) => (access[kind]?.length ? `${kind} ${access[kind].join(", ")}` : []));
  return said.join("; ") || "only its own code and data";
}
