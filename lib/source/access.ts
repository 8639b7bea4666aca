import { posix } from "node:path";
import * as v from "valibot";
import { ACCESS_KINDS, type Access } from "../bundle/access.ts";
import { ACCESS_ENTRIES } from "../bundle/access-schema.ts";
import { launchedParts } from "../bundle/capabilities/access.ts";
import type { Components } from "../bundle/model.ts";
import { namedHooks } from "../bundle/parts.ts";
import { SkillociError } from "../errors.ts";
import { recordOf } from "../support/validate.ts";
import { listOf } from "../support/values.ts";

const entries = <Entry extends v.GenericSchema<string>>(entry: Entry) =>
  v.nullish(
    v.lazy((given) =>
      typeof given === "string" ? entry : given === undefined ? v.union([entry, v.array(entry)]) : v.array(entry),
    ),
  );

export const declaredAccessSchema = recordOf(
  v.pipe(v.string(), v.regex(/^(hook|server):\S+$/, "takes hook:NAME or server:NAME")),
  v.nullable(
    v.strictObject({
      read: entries(ACCESS_ENTRIES.read),
      write: entries(ACCESS_ENTRIES.write),
      hosts: entries(ACCESS_ENTRIES.hosts),
      env: entries(ACCESS_ENTRIES.env),
    }),
  ),
);

type Declared = v.InferOutput<typeof declaredAccessSchema>;

/** Puts each declaration on its part, so that it goes wherever the part goes. */
export function withAccess(components: Components, declared: Declared | undefined): Components {
  if (!declared) return components;
  const of = (part: string): { access?: Access } =>
    Object.hasOwn(declared, part) ? { access: normal(declared[part]) } : {};
  const names = namedHooks(components.hooks).map(({ name }) => name);
  const servers = Object.entries(components.mcpServers).map(([name, server]) => [
    name,
    server.type === "stdio" ? { ...server, ...of(`server:${name}`) } : server,
  ]);
  return {
    ...components,
    hooks: components.hooks.map((hook, position) =>
      hook.native ? hook : { ...hook, ...of(`hook:${names[position]}`) },
    ),
    mcpServers: Object.fromEntries(servers),
  };
}

/** A mistyped name would leave the real part with far more than its author meant. */
export function checkAccess(components: Components, declared: Declared = {}): void {
  const parts = launchedParts({ components }).map(([part]) => part);
  const unknown = Object.keys(declared).filter((part) => !parts.includes(part));
  if (unknown.length === 0) return;
  throw new SkillociError("invalid-input", `\`access:\` names ${unknown.join(", ")}, which the bundle does not start`, {
    details: parts,
    hint: `${parts.length > 0 ? "Name one of those" : "Take it out"}. A remote server runs no code here, and needs no access.`,
  });
}

function normal(given: Declared[string] | undefined): Access {
  const lists = ACCESS_KINDS.map((kind) => {
    const tidy = (entry: string): string =>
      kind === "hosts"
        ? entry.toLowerCase()
        : posix
            .normalize(entry)
            .replace(/(?<=.)\/$/, "")
            .replace(/^~/, entry.startsWith("~") ? "~" : "./~");
    return [kind, [...new Set(listOf(given?.[kind] ?? []).map(tidy))].sort()] as const;
  });
  return Object.fromEntries(lists.filter(([, list]) => list.length > 0));
}
