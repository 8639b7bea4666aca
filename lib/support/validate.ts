import * as v from "valibot";
import { type Advice, type ErrorCode, messageOf, SkillociError } from "../errors.ts";
import { textOf } from "./files.ts";

export interface InputOrigin {
  /** The file or response, as the user would name it. */
  readonly what: string;
  readonly code?: ErrorCode;
  readonly hint?: string;
  readonly advice?: Advice;
}

const MAX_PROBLEMS_SHOWN = 10;

/** Checks outside data once, at the edge. */
export function validate<Schema extends v.GenericSchema>(
  schema: Schema,
  input: unknown,
  origin: InputOrigin,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, input);
  if (result.success) return result.output;
  throw new SkillociError(origin.code ?? "invalid-input", `${origin.what} is not valid`, {
    hint: origin.hint,
    advice: origin.advice,
    details: result.issues.slice(0, MAX_PROBLEMS_SHOWN).map(describe),
  });
}

/** Strict JSON, for what programs write. */
export function parseJson<Schema extends v.GenericSchema>(
  schema: Schema,
  bytes: Uint8Array,
  origin: InputOrigin,
): v.InferOutput<Schema> {
  let input: unknown;
  try {
    input = JSON.parse(textOf(bytes));
  } catch (cause) {
    // The parser's message quotes the text, which may be a credential file.
    const position = /at position (\d+)/.exec(messageOf(cause))?.[1];
    const line = position && textOf(bytes).slice(0, Number(position)).split("\n").length;
    const message = `${origin.what} is not valid JSON${line ? `, at line ${line}` : ""}`;
    throw new SkillociError(origin.code ?? "invalid-input", message, { hint: origin.hint, advice: origin.advice });
  }
  return validate(schema, input, origin);
}

/** For data that may be anything, such as what is attached to an artifact. Undefined if it does not fit. */
export function tryJson<Schema extends v.GenericSchema>(
  schema: Schema,
  json: Buffer | string,
): v.InferOutput<Schema> | undefined {
  try {
    return v.parse(schema, JSON.parse(json.toString()));
  } catch {
    return undefined;
  }
}

/** Like `v.record`, which would silently drop a skill or a server named `prototype` or `constructor`. */
export function recordOf<Value extends v.GenericSchema>(
  key: v.GenericSchema<string, string>,
  value: Value,
): v.GenericSchema<unknown, Record<string, v.InferOutput<Value>>> {
  const record = v.record(key, value);
  const entries = v.array(v.tuple([key, value]));
  const run: (typeof record)["~run"] = (dataset, config) => {
    const input: unknown = dataset.value;
    const checked = record["~run"](dataset, config);
    if (checked.issues || Object.keys(checked.value).length === Object.keys(input as object).length) return checked;
    const dropped = v.safeParse(
      entries,
      Object.entries(input as object).filter(([name]) => !Object.hasOwn(checked.value, name)),
    );
    if (!dropped.success) return { typed: false, value: input, issues: dropped.issues as never };
    return { typed: true, value: { ...checked.value, ...Object.fromEntries(dropped.output) } };
  };
  return { ...record, "~run": run };
}

/** Never quotes the value, which may be a secret. */
function describe(issue: v.BaseIssue<unknown>): string {
  const where = v.getDotPath(issue) ?? "the document";
  if (issue.expected === "never") return `${where}: unknown field`;
  if (issue.received === "undefined") return `${where}: missing`;
  const custom = !issue.message.startsWith("Invalid ");
  return `${where}: ${custom ? issue.message : `expected ${issue.expected ?? issue.type}`}`;
}
