import { tmpdir } from "node:os";
import type { BundleIndex, Hook } from "../bundle/model.ts";
import { isGit } from "../bundle/pins/exact.ts";
import { matchAll, type PinnedServer } from "../bundle/pins/match.ts";
import type { Context } from "../context.ts";
import { compareText } from "../support/json.ts";
import { findProgram } from "../support/programs.ts";
import { capture } from "./tool.ts";

export interface ProgramCheck {
  readonly name: string;
  /** A semver range; `*` asks only that the program is there. */
  readonly wanted: string;
  /** Its version, or `present` where none was asked for or printed. Absent when it is not on PATH. */
  readonly found?: string;
  readonly ok: boolean;
}

const ANY = "*";
const BARE_NAME = /^\w[\w.+-]*$/;
const VERSION_TIMEOUT_MS = 10_000;

/** Others take `--version`. Trying each form on each program would hand some a file name. */
const VERSION_ARGUMENTS = new Map([
  ...["go", "helm", "openssl", "cosign", "oras", "zig"].map((name) => [name, ["version"]] as const),
  ["kubectl", ["version", "--client"]],
  ["java", ["-version"]],
  ["ssh", ["-V"]],
  ["tmux", ["-V"]],
] as [string, string[]][]);

/** The declared tools, and what the servers and hooks start from PATH. */
export function programsOf({ components, pins }: Pick<BundleIndex, "components" | "pins">): Record<string, string> {
  const started = [
    ...matchAll(components.mcpServers, pins).flatMap(programsOfServer),
    ...components.hooks.flatMap(programsOfHook),
    ...(pins.dependencies ? ["npm"] : []),
  ];
  const implied = started.filter((name) => BARE_NAME.test(name)).map((name) => [name, ANY] as const);
  const all = new Map([...implied, ...Object.entries(components.tools)]);
  return Object.fromEntries([...all].sort(([a], [b]) => compareText(a, b)));
}

export function checkPrograms(tools: Readonly<Record<string, string>>, context: Context): Promise<ProgramCheck[]> {
  return Promise.all(Object.entries(tools).map(([name, wanted]) => checkProgram(name, wanted, context)));
}

async function checkProgram(name: string, wanted: string, context: Context): Promise<ProgramCheck> {
  const path = BARE_NAME.test(name) ? await findProgram(name, context) : undefined;
  if (!path) return { name, wanted, ok: false };
  if (wanted === ANY) return { name, wanted, found: "present", ok: true };
  const args = VERSION_ARGUMENTS.get(name) ?? ["--version"];
  const output = await capture(path, args, tmpdir(), context, { timeout: VERSION_TIMEOUT_MS });
  const printed = output?.exitCode === 0 ? `${output.stdout}\n${output.stderr}` : "";
  const found = /\d+\.\d+(\.\d+)?/.exec(printed)?.[0] ?? /\b\d+\b/.exec(printed)?.[0];
  const { default: semver } = await import("semver");
  const version = semver.coerce(found, { loose: true });
  return {
    name,
    wanted,
    found: found ?? "present",
    ok: version !== null && semver.satisfies(version, wanted, { loose: true }),
  };
}

function programsOfServer({ server, code }: PinnedServer): string[] {
  if (server.type !== "stdio") return [];
  if (!code || code.kind === "image") return [server.command];
  const sources =
    code.kind === "npm"
      ? Object.values(code.packages).map(({ resolved }) => resolved)
      : code.packages.map(({ url }) => url);
  return [...(code.kind === "npm" ? ["node", "npm"] : ["uv"]), ...(sources.some(isGit) ? ["git"] : [])];
}

/** A shell line may start with a builtin or a function, so only well-known runtimes are taken from one. */
function programsOfHook({ run, shell = "" }: Hook): string[] {
  if (run) return run.slice(0, 1).filter((program) => !/\.[a-z]+$/.test(program));
  return /^\s*(node|npx|python3?|uvx?|bunx?|deno|bash|pwsh|ruby|perl|jq)\s/.exec(shell)?.slice(1) ?? [];
}
