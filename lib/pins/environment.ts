// Whoever pins or installs holds tokens for registries, clouds and CI. Other people's code gets a short list instead.
import type { Environment } from "../context.ts";
import { looksSecret } from "./secrets.ts";

const BASIC = [
  "PATH|PATHEXT|HOME|USER|LOGNAME|SHELL|TERM|LANG|LANGUAGE|LC_\\w+|TZ|TMPDIR|TEMP|TMP|XDG_\\w+|CI|NO_COLOR",
  "SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|USERPROFILE|USERNAME|HOMEDRIVE|HOMEPATH|(LOCAL)?APPDATA|PROGRAM(DATA|FILES.*)",
  "PROCESSOR_\\w+|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE",
];
/** What finds a runtime, a compiler, a container engine or a mirror. */
const TOOLING = [
  "(NVM|VOLTA|FNM|ASDF|MISE|PYENV|CONDA|RUSTUP|DOCKER|UV|PIP|NPM_CONFIG)_.+|CONTAINER_HOST|(JAVA|CARGO)_HOME|DOTNET_ROOT",
  "GO(ROOT|PATH)|VIRTUAL_ENV|(DY)?LD_LIBRARY_PATH|PKG_CONFIG_PATH|CC|CXX|(C|CXX|CPP|LD)FLAGS|SDKROOT|PYTHON",
];
const [IS_BASIC, IS_TOOLING] = [BASIC, TOOLING].map((names) => new RegExp(`^(${names.join("|")})$`, "i")) as [
  RegExp,
  RegExp,
];
const URL_WITH_LOGIN = /:\/\/[^/\s]*@/;

/** What npm, uv and git need in order to fetch from a private place. Nothing that only publishes is among them. */
const FETCH_LOGIN = /^(NPM_CONFIG_.+|NPM_TOKEN|NODE_AUTH_TOKEN|UV_(?!PUBLISH_).+|NETRC|GIT_.+|SSH_AUTH_SOCK)$/i;

export function basicVariables(env: Environment, declared: readonly string[] = []): Environment {
  const passes = (name: string, value = ""): boolean =>
    IS_BASIC.test(name) ||
    declared.includes(name) ||
    (IS_TOOLING.test(name) && !looksSecret(name) && !URL_WITH_LOGIN.test(value));
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => passes(name, value)));
}

/** For a program that may run a package's scripts. git's settings say where a source is fetched from. */
export function variablesForScripts(env: Environment): Environment {
  const gitSettings = Object.keys(env).filter((name) =>
    /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|SSL_CAINFO)$/.test(name),
  );
  return basicVariables(env, gitSettings);
}

export function fetchLogins(env: Environment): Environment {
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => FETCH_LOGIN.test(name) && value !== undefined),
  );
}
