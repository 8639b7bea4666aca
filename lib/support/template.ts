import type { Json, JsonObject } from "./json.ts";

export type Values = Readonly<Record<string, Json | undefined>>;

/**
 * Fills the `{name}` slots of a profile's template. A string that is one slot takes the value's own type, and its
 * key is left out when the value is missing or empty. Values are never searched for further slots.
 */
export function fillObject(template: JsonObject, values: Values): JsonObject {
  const filled = Object.entries(template).map(([key, value]) => [key, fillValue(value, values)] as const);
  return Object.fromEntries(filled.flatMap(([key, value]) => (value === undefined ? [] : [[key, value]])));
}

export function fillText(template: string, values: Values): string {
  return template.replace(/\{(\w+)\}/g, (slot, name: string) =>
    Object.hasOwn(values, name) ? String(values[name] ?? "") : slot,
  );
}

export function hasSlot(template: Json, name: string): boolean {
  return JSON.stringify(template).includes(`{${name}}`);
}

function fillValue(template: Json, values: Values): Json | undefined {
  if (Array.isArray(template))
    return template.map((item) => fillValue(item, values)).filter((item) => item !== undefined);
  if (typeof template === "object" && template !== null) return fillObject(template as JsonObject, values);
  if (typeof template !== "string") return template;
  const name = /^\{(\w+)\}$/.exec(template)?.[1];
  if (name === undefined || !Object.hasOwn(values, name)) return fillText(template, values);
  const value = values[name];
  return typeof value === "object" && Object.keys(value ?? {}).length === 0 ? undefined : value;
}
