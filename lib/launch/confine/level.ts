import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../context.ts";
import { SANDBOX_PROGRAM, sandboxFolder } from "./program.ts";

/** How far this machine confines hooks and servers. */
export interface ConfinementLevel {
  /** `sandbox` covers files, the network and variables. `variables` only filters those. */
  readonly level: "sandbox" | "variables";
  /** Why there is no sandbox. */
  readonly reason?: string;
}

/** A probe finds it once. A part that fails to start in the sandbox never lowers it. */
export async function confinementLevel(context: Context, { afresh = false } = {}): Promise<ConfinementLevel> {
  if (context.platform !== "linux") return { level: "variables", reason: "skilloci has a sandbox only on Linux" };
  const file = join(sandboxFolder(context), `level-${circumstances()}.json`);
  try {
    const saved = JSON.parse(readFileSync(file, "utf8")) as ConfinementLevel;
    if (saved.level === "sandbox" || (saved.level === "variables" && !afresh)) return saved;
  } catch {}
  return (await import("./probe.ts")).probe(file, context);
}

/** A host, a container and a harness's sandbox may share one home. Seccomp and capability flags tell them apart. */
function circumstances(): string {
  try {
    const status = readFileSync("/proc/self/status", "latin1").match(/(?<=^(NoNewPrivs|Seccomp\w*|CapBnd):\s)\w+/gm);
    const kernel = readFileSync("/proc/sys/kernel/osrelease", "latin1").trim();
    return [SANDBOX_PROGRAM, kernel, ...(status ?? [])].join("-").replace(/[^\w.-]/g, "_");
  } catch {
    return "unknown";
  }
}

export function describeLevel({ level, reason }: ConfinementLevel): string {
  return level === "sandbox"
    ? "Confinement: sandbox (files, network and variables)"
    : `Confinement: variables only, since ${reason}`;
}
