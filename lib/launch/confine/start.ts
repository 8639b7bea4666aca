import { type ChildProcess, spawn } from "node:child_process";
import { accessSync, constants, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { ACCESS_KINDS, type Access, coversHost } from "../../bundle/access.ts";
import type { Context, Environment } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import type { Child } from "../../support/quick-spawn.ts";
import { platformSpawn } from "../platform-spawn.ts";
import type { Spawn } from "../spawn.ts";
import { type Denial, recorder } from "./denials.ts";
import { type FileAccess, fileAccess } from "./files.ts";
import { readGrants } from "./grants.ts";
import { type Landstrip, startInSandbox } from "./landstrip.ts";
import { confinementLevel } from "./level.ts";
import type { ConfinedPart } from "./part.ts";
import { real } from "./paths.ts";
import { sandboxFolder, sandboxProgram } from "./program.ts";
import type { AccessRequest } from "./sandbox.ts";
import { withSavingBesideCode } from "./saving.ts";
import { socketsToClose } from "./sockets.ts";
import { filterVariables, withOwnRoutes } from "./variables.ts";

type DeniedAccess = Omit<Denial, "part" | "at">;

const OUTPUT = /^\/dev\/std(out|err)$/;

/** What `spawnPart` starts a part with: in the sandbox where this machine has one, and always with filtered variables. */
export async function confinedSpawn<Started extends Child = never>(
  part: ConfinedPart,
  context: Context,
  start: Spawn<Started | ChildProcess> = spawn,
): Promise<Spawn<Started | ChildProcess>> {
  const grant = (part.key && readGrants(part.key, context)[part.part]) || {};
  const plain = (await platformSpawn(context)) ?? start;
  if (grant.unconfined && !part.needsSandbox) return plain;
  const granted: Access = Object.fromEntries(
    ACCESS_KINDS.map((kind) => [kind, [...(part.access?.[kind] ?? []), ...(grant[kind] ?? [])]]),
  );
  const { variables } = part;
  const filtered = (env: Environment = {}): Environment =>
    variables === "all"
      ? env
      : filterVariables(env, context.env, [...variables, ...(granted.env ?? [])], Boolean(part.access));
  const landstrip = await findSandbox(part, context);
  if (!landstrip) return (command, args, options) => plain(command, args, { ...options, env: filtered(options.env) });

  const isHook = part.part.startsWith("hook:");
  const note = recorder(part, context);
  const isGranted = (target: string): boolean => granted.hosts?.some((entry) => coversHost(entry, target)) ?? false;
  const mayPass = (target: string): boolean => {
    if (!isGranted(target)) note({ kind: "host", target });
    return isGranted(target);
  };
  const proxyPort =
    part.access && granted.hosts?.length
      ? await (await import("./proxy.ts")).startProxy(mayPass, context.env)
      : undefined;

  return (command, args, options) => {
    const env = filtered(options.env);
    const program = findProgram(command, env, String(options.cwd));
    // Nothing can start from this, and the caller gets the system's own error.
    if (!program) return spawn(command, [], { ...options, env: { PATH: "/proc/none" } });
    const temp = part.access && real(mkdtempSync(join(tmpdir(), "skilloci-part-")));
    const files = fileAccess({ part, granted, program, temp }, context);
    const [closedSocket] = temp ? [] : socketsToClose(granted, program, env, context);
    const isServing = part.part.startsWith("server:") && !part.isOneOff;
    const undeclaredEnv = isServing && !temp ? withSavingBesideCode(env, landstrip.folder) : env;
    const child = startInSandbox(
      landstrip,
      {
        rules: { ...files.rules, network: temp ? { proxyPort } : "open", closedSocket },
        decide: (request) =>
          request.kind === "read" || request.kind === "write"
            ? files.allows(request)
            : request.kind !== "descriptor" && isGranted(request.target),
        // A hook's outputs are sockets, which it could not open outside the sandbox either.
        refused: (request) => (isHook && OUTPUT.test(request.target) ? undefined : note(refusalOf(request, files))),
        outlives: isHook,
      },
      [command, args, { ...options, env: temp ? withOwnRoutes(env, temp, proxyPort) : undeclaredEnv }],
      start,
    );
    if (temp) child.once("exit", () => removeTemp(temp));
    return child;
  };
}

async function findSandbox(
  { bundle, part, needsSandbox }: ConfinedPart,
  context: Context,
): Promise<Landstrip | undefined> {
  const { level, reason } = await confinementLevel(context);
  if (level === "variables" && !needsSandbox) return undefined;
  if (level === "variables") {
    throw new SkillociError("policy-denied", `The policy requires a sandbox for ${part} of ${bundle}, and ${reason}`, {
      hint: "Run it on a machine where `skilloci doctor` finds the sandbox, or ask whoever keeps the policy.",
    });
  }
  const program = await sandboxProgram(context);
  if (program) return { program, folder: sandboxFolder(context) };
  throw new SkillociError("program-failed", "The sandbox program is missing", { hint: "Run `skilloci pull`." });
}

function refusalOf(request: AccessRequest, files: FileAccess): DeniedAccess {
  const { kind, target, effect } = request;
  if (kind === "connect" || kind === "listen")
    return { kind: "host", target: target.endsWith(":53") ? "" : target.replace(/:0$/, "") };
  if (kind === "descriptor") return { kind: "other", target: `open the descriptor ${target}` };
  const grant = files.grantFor(request);
  if (grant) return { kind, target, ...(grant !== target && { grant }) };
  return {
    kind: "other",
    target: `${effect === "move" ? "rename or link" : kind} ${target.replace(/^\/proc\/\d+/, "/proc/PID")}`,
  };
}

function findProgram(command: string, { PATH = "/usr/bin:/bin" }: Environment, cwd: string): string | undefined {
  const paths = command.includes("/")
    ? [resolve(cwd, command)]
    : PATH.split(":").map((one) => resolve(cwd, one, command));
  return paths.find((path) => {
    try {
      if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

function removeTemp(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // The part made something there that cannot be removed.
  }
}
