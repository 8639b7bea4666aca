import type { Context, Environment } from "../context.ts";
import { type ErrorCode, hasCode, SkillociError } from "../errors.ts";
import { withoutRepositoryVariables } from "../git/worktree.ts";
import { withoutOwnSecrets } from "../launch/own-secrets.ts";
import { type PartOfBundle, type Spawn, spawnPart } from "../launch/spawn.ts";
import { installSpawn } from "./confined.ts";
import { fetchLogins, variablesForScripts } from "./environment.ts";
import { lastLines, likelySecrets } from "./secrets.ts";

export interface Output {
  readonly exitCode: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** Where npm or uv runs, and for what. */
export interface ToolJob {
  /** The server or script, as messages name it. */
  readonly subject: string;
  /** For a server this is never the project, so that a clone's .npmrc or uv.toml cannot change what is installed. */
  readonly folder: string;
  /** Set where the packages of a server are handled, since that can run their scripts. */
  readonly owner?: PartOfBundle;
  /** Whether packages' own code may run. */
  readonly installScripts: boolean;
  /** As `minPackageAge` in skilloci.yaml. */
  readonly minPackageAge?: string;
  /** The packages are on disk already, so no login is needed. */
  readonly isFetched?: boolean;
  readonly context: Context;
}

type Tool = keyof typeof INSTALL_HINTS;

const INSTALL_HINTS = {
  npm: "Install npm, which comes with Node.js, and run the command again.",
  uv: "Install uv (https://docs.astral.sh/uv/) and run the command again.",
} as const;

const MISMATCH_HINT =
  "The registry, mirror or archive gave other bytes than were pinned. Tell whoever keeps it, and the bundle's publisher.";

const NPM_STACK = /^npm error( +at .*| {3}\w+: .*| \})?$/gm;

const NOT_FETCHED =
  /code (E40[134]|ENEEDAUTH)|40[13] (Unauthorized|Forbidden)|not found in the package registry|No solution found|Failed to (fetch|download)|Git operation failed|git .*(ls-remote|clone)/;

/** Then the rest may be what a package's own code printed, to be run again with the logins. */
const BUILD_FAILED = /build backend returned an error|Build backend failed|npm (error|ERR!) command (sh|\S*cmd\.exe) /;

const CAUSES: readonly (readonly [ErrorCode, RegExp, string])[] = [
  ["digest-mismatch", /EINTEGRITY|Hash mismatch|tarball data .* seems to be corrupted/, MISMATCH_HINT],
  [
    "registry-auth",
    /code (E40[13]|ENEEDAUTH)|40[13] (Unauthorized|Forbidden)/,
    "Check the credentials in your own npm or uv settings.",
  ],
  [
    "network",
    /ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ENETUNREACH|EHOSTUNREACH|ENOTCACHED|CERT|code E5\d\d|error sending request|Failed to (fetch|download):? `?http|Could not resolve host|unable to access/,
    "Check your connection, and the mirror and proxy in your own npm or uv settings.",
  ],
  [
    "program-failed",
    /no usable wheels|Wheels are required|Building source distributions is disabled/,
    "A package has no wheel for this machine. The publisher can let it build with `installScripts: true` on the server.",
  ],
  [
    "program-failed",
    /does not satisfy Python|(requires|depends on) Python ?[<>=~]|No interpreter found/,
    "Install a Python that fits. The publisher can choose one with `--python` in the server's arguments.",
  ],
  [
    "registry-not-found",
    /code (E404|ETARGET)|not found in the package registry|there is no version of/,
    "Check the package's name and version, and that the mirror in your own npm or uv settings carries it.",
  ],
];

export function serverJob(bundle: string, server: string): Pick<ToolJob, "subject" | "owner"> {
  return { subject: `the MCP server ${server}`, owner: { bundle, part: `server:${server}` } };
}

/** Runs npm or uv, and turns a failure into the error that says what to do. */
export async function runTool(tool: Tool, args: readonly string[], job: ToolJob): Promise<Output> {
  const output = await tryTool(tool, args, job);
  if (output.exitCode !== 0) throw toolFailure(tool, output.stderr, job);
  return output;
}

export async function tryTool(tool: Tool, args: readonly string[], job: ToolJob): Promise<Output> {
  const { context, folder, subject, owner } = job;
  const start = async (env: Environment, hasLogins = false): Promise<Output | undefined> => {
    const confined = await installSpawn(tool, args, job, hasLogins);
    return capture(
      tool,
      [...(context.offline ? ["--offline"] : []), ...args],
      folder,
      { ...context, env },
      { owner, confined },
    );
  };
  const basic = variablesForScripts(context.env);
  const withLogins = { ...basic, ...fetchLogins(context.env) };
  let output = await start(job.installScripts ? basic : context.env);
  // uv, and npm for a git source, fetch and build in one step. Only a private source gets the logins for fetching.
  const mayRetry = job.installScripts && !job.isFetched;
  const failure = output?.exitCode ? output.stderr.replace(/[\s│]+/g, " ") : "";
  if (mayRetry && NOT_FETCHED.test(failure) && !BUILD_FAILED.test(failure)) output = await start(withLogins, true);
  if (output) return output;
  throw new SkillociError("program-failed", `${tool} is needed for ${subject}, and is not on PATH`, {
    hint: INSTALL_HINTS[tool],
  });
}

export function packageMismatch({ subject }: ToolJob, details: readonly string[]): SkillociError {
  const message = `A package of ${subject} does not match its pinned hash`;
  return new SkillociError("digest-mismatch", message, { details, hint: MISMATCH_HINT });
}

export function toolFailure(tool: string, stderr: string, job: ToolJob): SkillociError {
  const { subject, context } = job;
  const details = lastLines(stderr.replace(NPM_STACK, ""), likelySecrets(context.env));
  const text = stderr.replace(/[\s│]+/g, " ");
  const [code = "program-failed", , hint = `Correct what ${tool} reports, then run the command again.`] =
    CAUSES.find(([, pattern]) => pattern.test(text)) ?? [];
  if (code === "digest-mismatch") return packageMismatch(job, details);
  if (context.offline) {
    return new SkillociError("offline", `${tool} does not have the packages of ${subject} in its cache`, {
      details,
      hint: "Run the command once without --offline.",
    });
  }
  return new SkillociError(code, `${tool} failed for ${subject}`, { details, hint });
}

interface CaptureOptions extends Pick<ToolJob, "owner"> {
  readonly timeout?: number;
  readonly input?: string;
  /** Starts it in the sandbox. */
  readonly confined?: Spawn;
}

/** Undefined when the program is not there. */
export async function capture(
  command: string,
  args: readonly string[],
  cwd: string,
  context: Context,
  { timeout, input, owner, confined }: CaptureOptions = {},
): Promise<Output | undefined> {
  const { default: spawn } = await import("cross-spawn");
  const inherited = withoutRepositoryVariables(withoutOwnSecrets(context.env));
  const env = { ...inherited, NO_COLOR: "1", GIT_TERMINAL_PROMPT: "0" };
  const child = owner
    ? spawnPart({ ...owner, command, args, env, cwd }, confined ?? spawn)
    : spawn(command, args, { cwd, env, timeout, windowsHide: true });
  child.stdin?.on("error", () => {}).end(input);
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream]?.setEncoding("utf8").on("data", (text: string) => {
      output[stream] += text;
    });
  }
  return new Promise((resolve, reject) => {
    child.on("error", (error) => (hasCode(error, "ENOENT", "EACCES") ? resolve(undefined) : reject(error)));
    child.on("close", (exitCode) => resolve({ exitCode, ...output }));
  });
}
