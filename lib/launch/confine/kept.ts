// Keeps what was worked out from the disk and the variables, for as long as each thing that it looked at is unchanged.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Environment } from "../../context.ts";
import { BUILD_ID } from "../../support/build.ts";
import { type Findings, stillHold, withFindings } from "./paths.ts";

interface Kept<Value> {
  readonly inputs: string;
  readonly variables: readonly (readonly [name: string, value: string | null])[];
  readonly findings: Findings;
  readonly value: Value;
}

/** `file` must be out of every part's reach. `work` may depend only on `inputs`, its variables and paths.ts. */
export function kept<Value>(file: string, given: unknown, env: Environment, work: (env: Environment) => Value): Value {
  const inputs = JSON.stringify([BUILD_ID, given]);
  try {
    const saved = JSON.parse(readFileSync(file, "utf8")) as Kept<Value>;
    const isSame = saved.inputs === inputs && saved.variables.every(([name, value]) => (env[name] ?? null) === value);
    if (isSame && stillHold(saved.findings)) return saved.value;
  } catch {
    // It is missing, or another launcher is writing it.
  }
  const variables = new Map<string, string | undefined>();
  const watched = new Proxy(env, { get: (_, name: string) => variables.set(name, env[name]).get(name) });
  const { value, findings } = withFindings(() => work(watched));
  try {
    mkdirSync(dirname(file), { recursive: true });
    // A new file, so that two writers cannot mix their bytes.
    rmSync(file, { force: true });
    writeFileSync(file, JSON.stringify({ inputs, variables: [...variables], findings, value }), { flag: "wx" });
  } catch {
    // With a read-only home, each call works it out again.
  }
  return value;
}
