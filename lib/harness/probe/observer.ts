import * as v from "valibot";
import { recordOf } from "../../support/validate.ts";
import type { CliCall, HarnessCli } from "./cli.ts";

/** How to ask one harness. No question may log in, reach a model or make the CLI print a secret's value. */
export interface Observer {
  readonly program: string;
  readonly skills?: ProbeQuery;
  readonly mcpServers?: ProbeQuery;
}

export type ProbeQuery = (cli: HarnessCli) => Promise<string[]>;

const itemSchema = v.looseObject({ name: v.optional(v.string()), enabled: v.optional(v.boolean()) });
type Item = v.InferOutput<typeof itemSchema>;

/** The first group of each match in what the command prints. */
export function printed(args: readonly string[], pattern: RegExp): ProbeQuery {
  return async (cli) => {
    const { stdout, stderr } = await cli.call({ args });
    return [...`${stdout}\n${stderr}`.matchAll(pattern)].flatMap(([, name]) => name ?? []);
  };
}

/** The enabled items at a path of the command's JSON answer. */
export function listed(
  call: CliCall,
  at: readonly string[],
  nameOf?: (item: Item) => string | false | undefined,
): ProbeQuery {
  return async (cli) => namesIn(JSON.parse((await cli.call(call)).stdout), at, nameOf);
}

/** The items are a list, or an object with their names as keys. */
export function namesIn(
  answer: unknown,
  at: readonly string[],
  nameOf: (item: Item) => string | false | undefined = ({ name }) => name,
): string[] {
  const items = Object.entries(v.parse(recordOf(v.string(), itemSchema), at.reduce(fieldOf, answer)));
  return items.flatMap(([key, item]) => (item.enabled !== false && nameOf({ name: key, ...item })) || []);
}

function fieldOf(value: unknown, key: string): unknown {
  return Reflect.get(Object(value), key);
}
