import { once } from "node:events";
import { text } from "node:stream/consumers";
import spawn from "cross-spawn";
import * as v from "valibot";
import type { Context } from "../../context.ts";
import { hasCode, SkillociError } from "../../errors.ts";
import { findProgram } from "../../support/programs.ts";
import { parseJson } from "../../support/validate.ts";
import { type Credential, serverKey } from "./credential.ts";

// https://github.com/docker/docker-credential-helpers

/** The protocol has no code for it: every helper prints these words. */
const NOT_FOUND = "credentials not found in native keychain";
/** Long enough for a person to unlock a keychain. */
const TIMEOUT_MS = 120_000;
const MAX_OUTPUT_SHOWN = 400;
const HINT = "Repair it, or take it out of `credsStore` and `credHelpers` in Docker's config.json.";

const replySchema = v.object({ Username: v.nullish(v.string(), ""), Secret: v.nullish(v.string(), "") });

export function helperProgram(name: string): string {
  return `docker-credential-${name}`;
}

export async function getFromHelper(
  name: string,
  host: string,
  context: Context,
  timeout?: number,
): Promise<Credential | undefined> {
  const source = helperProgram(name);
  const output = await runHelper(name, "get", serverKey(host), context, { timeout });
  if (output === undefined) return undefined;
  const origin = { what: `The reply of ${source}`, code: "registry-auth", hint: HINT } as const;
  const { Username: username, Secret: secret } = parseJson(replySchema, Buffer.from(output), origin);
  if (!secret) return undefined;
  return username === "<token>" ? { source, identityToken: secret } : { source, username, password: secret };
}

export async function storeInHelper(name: string, host: string, login: Credential, context: Context): Promise<void> {
  const input = JSON.stringify({ ServerURL: serverKey(host), Username: login.username, Secret: login.password });
  await runHelper(name, "store", input, context, { secret: login.password });
}

export async function eraseFromHelper(name: string, host: string, context: Context): Promise<void> {
  await runHelper(name, "erase", serverKey(host), context);
}

/** Its stdout, or undefined when it holds nothing for the host. */
async function runHelper(
  name: string,
  verb: string,
  input: string,
  context: Context,
  { secret, timeout = TIMEOUT_MS }: { secret?: string; timeout?: number } = {},
): Promise<string | undefined> {
  const program = helperProgram(name);
  const failure = (reason: string): SkillociError =>
    new SkillociError("registry-auth", `The credential helper ${program} ${reason}`, { hint: HINT });
  // On Windows it may be a .cmd file, which runs through a shell.
  if (!/^\w[\w.-]*$/.test(name)) throw failure("has a name that cannot be run");
  const path = await findProgram(program, context);
  if (!path) throw failure("is not on PATH");
  const child = spawn(path, [verb], { env: context.env, windowsHide: true });
  child.stdin?.on("error", () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    child.stdout ? text(child.stdout) : "",
    child.stderr ? text(child.stderr) : "",
    once(child, "close", { signal: AbortSignal.timeout(timeout) }),
  ]).catch((error: unknown) => {
    if (!hasCode(error, "ABORT_ERR")) throw error;
    // A program that the helper started may hold its pipes open.
    child.kill("SIGKILL");
    for (const pipe of child.stdio) pipe?.destroy();
    throw failure(`did not answer within ${timeout / 1000} seconds`);
  });
  if (code === 0) return stdout;
  if (stdout.includes(NOT_FOUND)) return undefined;
  // Output that looks like a reply may hold a secret.
  const said = `${stdout.includes("{") ? "" : stdout} ${stderr}`.trim();
  throw failure(
    `failed: ${(secret ? said.replaceAll(secret, "***") : said).slice(0, MAX_OUTPUT_SHOWN) || `exit code ${code}`}`,
  );
}
