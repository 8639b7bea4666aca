import type { Json } from "../support/json.ts";

// As one command line, or as a list of arguments.
const LAUNCHER_CALL = /\brun\W+(?:hooks?|router|server)\W+([a-f0-9]{64})\b/;

/** The hash by which a config entry names the code or text that `skilloci run` is to start. */
export function launchIdOf(value: Json): string | undefined {
  const text = JSON.stringify(value);
  return text.includes("skilloci") ? LAUNCHER_CALL.exec(text)?.[1] : undefined;
}

/** Whether the entry gives the model a text, and starts no code. */
export function callsRouter(value: Json): boolean {
  return /\brun\W+router\W/.test(JSON.stringify(value));
}
