import { looksSecret } from "../../bundle/access.ts";
import type { Environment } from "../../context.ts";

const PROXY = /^(https?|all|no)_proxy$/i;
const BASIC =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|COLORTERM|NO_COLOR|LANG|LANGUAGE|LC_\w+|TZ|PWD|TMPDIR|TE?MP|CI|XDG_(CONFIG|DATA|CACHE|STATE)_HOME|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|(CLAUDE_)?PLUGIN_(ROOT|DATA)|\w+_PROJECT_DIR|CLAUDECODE|PYTHONDONTWRITEBYTECODE|SystemRoot|SystemDrive|windir|ComSpec|PATHEXT|USERNAME|USERPROFILE|HOMEDRIVE|HOMEPATH|(LOCAL)?APPDATA|Program(Files|Data))$/i;
const LOGIN_IN_URL = /:\/\/[^/\s:@]*:[^/\s@]+@/;
const KEY_OR_TOKEN =
  /PRIVATE KEY-----|^(gh[opsu]_|github_pat_|glpat-|npm_[A-Za-z0-9]{36}|xox[abp]-|sk-ant-|AKIA[A-Z0-9]{16})/;

export function isSecret(name: string, value: string): boolean {
  return looksSecret(name) || KEY_OR_TOKEN.test(value) || (!PROXY.test(name) && LOGIN_IN_URL.test(value));
}

/** Only what was inherited is filtered. What the launcher set or changed, such as a setting, is meant for the part. */
export function filterVariables(
  env: Environment,
  inherited: Environment,
  passed: readonly string[],
  isDeclared: boolean,
): Environment {
  const stays = ([name, value = ""]: [string, string | undefined]): boolean =>
    value !== inherited[name] ||
    passed.includes(name) ||
    (isDeclared ? BASIC.test(name) || PROXY.test(name) : !isSecret(name, value));
  return Object.fromEntries(Object.entries(env).filter(stays));
}

/** For a part that declares: its temp folder, and our proxy in place of the company's. */
export function withOwnRoutes(env: Environment, temp: string, proxyPort: number | undefined): Environment {
  const url = `http://127.0.0.1:${proxyPort}`;
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !PROXY.test(name))),
    ...{ TMPDIR: temp, TMP: temp, TEMP: temp },
    ...(proxyPort && { HTTP_PROXY: url, HTTPS_PROXY: url, http_proxy: url, https_proxy: url, NODE_USE_ENV_PROXY: "1" }),
    // The sandbox drops a lookup by UDP without a word. One by TCP is refused, and so recorded.
    RES_OPTIONS: "use-vc",
  };
}
