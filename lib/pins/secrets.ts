import { SECRET_NAME } from "../bundle/settings.ts";
import { formsOf } from "../bundle/surface/tool.ts";
import type { Environment } from "../context.ts";

/** Replaces each value, also in the forms it takes in a URL or in JSON, with its variable's `${NAME}`. */
export function masker(values: readonly (readonly [name: string, value: string])[]): (text: string) => string {
  const names = new Map<string, string>();
  for (const [name, value] of values) {
    for (const form of formsOf(value)) if (form && !names.has(form)) names.set(form, name);
  }
  if (names.size === 0) return (text) => text;
  const longestFirst = [...names.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "g");
  return (text) => text.replace(pattern, (form) => `\${${names.get(form)}}`);
}

export function valuesOf(env: Environment, names: readonly string[]): [string, string][] {
  return names.flatMap((name): [string, string][] => (typeof env[name] === "string" ? [[name, env[name]]] : []));
}

export function looksSecret(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** Variables that no declaration names but that a program may print all the same. */
export function likelySecrets(env: Environment): [string, string][] {
  const names = Object.keys(env).filter(looksSecret);
  return valuesOf(env, names).filter(isDistinctive);
}

/** A shorter value may be an ordinary word, which masking would only garble. */
export function isDistinctive([, value]: readonly [string, string]): boolean {
  return value.length >= 8;
}

/** The end of what a program printed, fit for an error's details. */
export function lastLines(output: string, secrets: readonly (readonly [string, string])[]): string[] {
  return masker(secrets)(output)
    .replace(/(?<=:\/\/)[^/\s@]+@/g, "***@")
    .split(/\r?\n/)
    .filter((line) => line.trim())
    .slice(-20)
    .map((line) => line.slice(0, 500));
}
