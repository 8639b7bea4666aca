import { looksSecret } from "../bundle/access.ts";
import { holdsSecret, KNOWN_TOKEN, PRIVATE_KEY, STAND_IN } from "../source/rules/secrets.ts";

/** Gives what is to stand for a secret. `before` is the text in front of it. */
export type Replace = (name: string, secret: string, before: string) => string;

const ASSIGNMENT = /(?<![\w-])([\w-]{1,80})(["']?(?:=|: ?)["']?(?:(?:Bearer|Basic|token) )?)([^\s"'&;`$\\<>(){},]+)/gi;
const FLAG = /(?<![\w-])(--[\w-]{1,80})( +["']?)([^\s"'&;`$\\<>(){}-][^\s"'&;`$\\<>(){}]*)/g;
const URL_PASSWORD = /(:\/\/[^/\s:@]*:)([^/\s@$]+)(?=@)/g;

/** In a command line, a URL or a text. */
export function replaceSecrets(text: string, replace: Replace): string {
  const named = (whole: string, name: string, between: string, value: string, at: number, all: string): string => {
    // Prose and code put plain words after such names too.
    if (!holdsSecret(name, value) || /^[a-z_.[\]]+$/i.test(value))
      return name + between + (whole.includes("?") ? replaceSecrets(value, replace) : value);
    return name + between + replace(name, value, all.slice(0, at) + name + between);
  };
  return text
    .replace(URL_PASSWORD, (whole, start: string, password: string, at: number, all: string) =>
      STAND_IN.test(password) ? whole : start + replace("password", password, all.slice(0, at)),
    )
    .replace(/([?&][\w-]{1,80})(=)([^\s"'&;`$\\<>(){}#]+)/g, (whole, name: string, _, value: string, at, all) =>
      holdsSecret(name.slice(1), value) ? `${name}=${replace(name, value, all.slice(0, at))}` : whole,
    )
    .replace(ASSIGNMENT, named)
    .replace(FLAG, named)
    .replace(new RegExp(`${KNOWN_TOKEN.source}[\\w-]*`, "g"), (token: string, at: number, all: string) =>
      STAND_IN.test(token) ? token : replace("token", token, all.slice(0, at)),
    );
}

/** In the value of a variable, a header or a flag, whose name says more than its form does. */
export function replaceNamedSecret(name: string, value: string, replace: Replace): string {
  const [, scheme = "", rest = ""] = /^((?:bearer|basic|token) +)?(.*)$/is.exec(value) ?? [];
  const fallback = /^\$\{\w+:-(.+)\}$/s.exec(rest)?.[1];
  const literal = fallback ?? rest;
  const isPlain = /^(\.{0,2}\/|~\/|\$\w+$|(true|false|\d{0,3})$)|\$?\{\w[^}]*\}/.test(literal);
  const isSecret = looksSecret(name.replace(/\W+/g, "_")) || holdsSecret(name, literal) || PRIVATE_KEY.test(literal);
  return isSecret && !isPlain ? scheme + replace(name, literal, "") : replaceSecrets(value, replace);
}

export function secretsIn(text: string): string[] {
  const found = [...(PRIVATE_KEY.exec(text) ?? [])];
  replaceSecrets(text, (_, secret) => {
    found.push(secret);
    return "$";
  });
  return found;
}
