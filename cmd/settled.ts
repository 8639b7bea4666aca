import { createContext } from "../lib/context.ts";
import { isSettled } from "../lib/launch/stamp.ts";

/** Whether this is a plain `pull --auto` with nothing to do. Answering here spares loading the rest of the program. */
export function isIdlePull(argv: readonly string[]): boolean {
  const [first, value, ...rest] = argv.slice(1).filter((word) => word !== "--auto");
  const scope =
    first === undefined
      ? {}
      : (first === "--global" && value === undefined && { global: true }) ||
        (first === "--project" && value !== undefined && { project: value }) ||
        (first === "--harness" && value !== undefined && { harnesses: value.split(",") });
  return rest.length === 0 && scope !== false && isSettled(scope, createContext());
}
