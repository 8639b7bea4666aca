import type { McpServer } from "../../bundle/model.ts";
import { fillTemplate } from "../../bundle/placeholders.ts";
import { isRecord } from "../../support/values.ts";

/** The armour and a real body. Scanners and guides quote the first line alone, or cut the body short. */
export const PRIVATE_KEY =
  /-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----(?:[\s"',+]|\\[nr]|[A-Z][\w-]{2,20}: [^\n\\]{1,80}){1,80}[A-Za-z0-9+/]{60}/;

/** Formats that their issuers made recognisable. */
export const KNOWN_TOKEN =
  /\b(?:gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{50,}|glpat-[\w-]{20}|sk-(?:ant|proj)-[\w-]{32,}|sk_live_\w{24}|xox[abpr]-\d[\w-]{20,}|AKIA[A-Z2-7]{16}|npm_[A-Za-z0-9]{36}|hf_[A-Za-z]{34}|pypi-AgE[\w-]{50,}|ya29\.[\w-]{50,})/;
/** A line of an .npmrc, whichever registry issued the value. */
export const NPM_LOGIN = /^\/\/\S+:_(?:authToken|auth|password) *= *"?[\w+/=.-]{16,}"?\r?$/;
export const STAND_IN = /example|your|here|change.?me|replace|placeholder|dummy|xxxx|\.\.\.|^<.*>$|^\{.*\}$/i;

const SECRET_NAME = /(token|secret|passw(or)?d|api.?key|credentials?|authorization|cookie|(^|[-_])(key|pat|auth))$/i;

/** Where a server entry holds a secret's value. Never the value itself. */
export function literalTokens(server: McpServer): string[] {
  const named: [where: string, value: string][] = leavesOf(server.extra, "");
  if (server.type === "stdio") {
    named.push(...Object.entries(server.env));
    for (const [index, word] of server.args.entries()) {
      const [, name, value] = /^([\w-]+)(?:=|: )(.*)$/s.exec(word) ?? [];
      const flag = /^--[\w-]+$/.exec(server.args[index - 1] ?? "")?.[0];
      named.push(
        name && value ? [name, value] : [flag && !word.startsWith("-") ? flag : `argument ${index + 1}`, word],
      );
    }
  } else named.push(["url", server.url], ...Object.entries(server.headers));
  return named.filter(([name, value]) => holdsSecret(name, value)).map(([name]) => name);
}

export function holdsSecret(name: string, template: string): boolean {
  const literal = fillTemplate(template, ({ fallback = "" }) => fallback);
  const address = /^[a-z][\w+]*:\/\/(?:[^/:@]*:([^/@]+)@)?(?:([^/?]*)[^?]*)(?:\?(.*))?/.exec(literal);
  if (KNOWN_TOKEN.test(literal) && !STAND_IN.test(KNOWN_TOKEN.exec(literal)?.[0] ?? "")) return true;
  if (address) {
    const [, password, host = "", query] = address;
    const isLocal = /^(localhost|127\.0\.0\.1)(:|$)/.test(host);
    if (password && !isLocal && !STAND_IN.test(password)) return true;
    return [...new URLSearchParams(query)].some(([key, value]) => holdsSecret(key, value));
  }
  const value = literal.replace(/^(bearer|basic|token) */i, "");
  return SECRET_NAME.test(name) && /^[^\s/~.]\S{5,}$/.test(value) && !STAND_IN.test(value) && !/^[A-Z_]+$/.test(value);
}

function leavesOf(value: unknown, name: string): [string, string][] {
  if (typeof value === "string") return [[name, value]];
  if (Array.isArray(value)) return value.flatMap((item) => leavesOf(item, name));
  return isRecord(value) ? Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, key)) : [];
}
