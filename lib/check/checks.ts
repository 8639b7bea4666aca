import { describeServers } from "../bundle/pins/status.ts";
import type { Context } from "../context.ts";
import type { Advice } from "../errors.ts";
import { harnessAdvice } from "../harness/advice.ts";
import { checkPrograms, programsOf } from "../pins/programs.ts";
import type { DesiredState } from "../sync/compare.ts";
import { leftToUser, type ManagedReport } from "../sync/managed.ts";
import { loadedComponents } from "../sync/render.ts";
import { UNLINK, type Warning } from "./audit.ts";

export interface Check {
  readonly kind:
    | "launcher"
    | "guard"
    | "confinement"
    | "denial"
    | "program"
    | "secret"
    | "server"
    | "approval"
    | "setting"
    | "managed"
    | "probe"
    | Warning["kind"];
  /** A note is neither good nor bad. */
  readonly status: "ok" | "note" | "warning" | "failed";
  readonly message: string;
  readonly fix?: string;
}

/** A check whose fix may name commands, which `doctor` then writes for the install that it looked at. */
export type CheckDraft = Omit<Check, "fix"> & { readonly fix?: string | Advice };

const WARNING_FIXES: Readonly<Record<Warning["kind"], string | Advice>> = {
  debris: (command) => `Run ${command("pull", "--force")}.`,
  shadowed: "Remove or rename one of the two.",
  linked: UNLINK,
  "read-only": "Make it writable and run `skilloci pull --global`, or add what is missing where that file is made.",
  withheld: "Do one of the two.",
  "left-out": (command) => `Run ${command("pull")} once the package registry is in reach.`,
  interrupted: (command) => `Run ${command("pull")}.`,
};

export async function checkRequiredPrograms({ install }: DesiredState, context: Context): Promise<CheckDraft[]> {
  const programs = (await Promise.all(install.map(({ bundle }) => checkPrograms(programsOf(bundle), context)))).flat();
  return programs.map(({ name, wanted, found, ok }) => {
    const needed = wanted === "*" ? name : `${name} ${wanted}`;
    if (ok) return { kind: "program", status: "ok", message: `${needed}: ${found}` };
    const message = `${needed} is needed, and ${found ? `the one on PATH is: ${found}` : "it is not on PATH"}`;
    return { kind: "program", status: "failed", message, fix: `Install ${needed} and put it on PATH.` };
  });
}

export function checkServers({ install }: DesiredState): CheckDraft[] {
  return install
    .flatMap(({ bundle }) => describeServers(bundle))
    .map(({ name, pinned, label }) => ({
      kind: "server",
      status: pinned ? "ok" : "note",
      message: `MCP server ${name}: ${label}`,
    }));
}

export async function checkHarnesses(
  { workspace, profiles, install }: DesiredState,
  managed: readonly ManagedReport[],
  context: Context,
): Promise<CheckDraft[]> {
  const checks = profiles.map(async (profile) => {
    const advice = await harnessAdvice(
      profile,
      workspace.scope,
      workspace.root,
      context,
      leftToUser(loadedComponents(install, profile), profile, managed),
    );
    const owed = install.flatMap(({ reports }) =>
      reports.flatMap((one) => (one.harness === profile.id ? one.approvals : [])),
    );
    return advice
      .filter(({ kind, fix }) => kind !== "approval" || owed.includes(fix))
      .map(
        ({ kind, problem, fix }): CheckDraft => ({
          kind,
          status: "warning",
          message: `${profile.title}: ${problem}`,
          fix,
        }),
      );
  });
  return (await Promise.all(checks)).flat();
}

export function checkWarnings(warnings: readonly Warning[]): CheckDraft[] {
  return warnings.map(({ kind, message }) => ({ kind, status: "warning", message, fix: WARNING_FIXES[kind] }));
}

export async function checkProbes(
  { workspace, profiles, install }: DesiredState,
  context: Context,
): Promise<CheckDraft[]> {
  const { probeHarness } = await import("../harness/probe/probe.ts");
  const checks: CheckDraft[] = [];
  for (const profile of profiles) {
    const { id, title } = profile;
    context.step(`Asking ${title} what it loaded`);
    const answer = await probeHarness(id, workspace.root, context);
    if (answer.status !== "asked") {
      const status = answer.status === "failed" ? "warning" : "note";
      checks.push({ kind: "probe", status, message: `${title} was not asked: ${answer.detail ?? answer.status}` });
      continue;
    }
    const written = loadedComponents(install, profile);
    const expected = {
      skills: install.flatMap(({ bundle }) => bundle.components.skills.map(({ name }) => name)),
      mcpServers: install.flatMap(({ bundle }) => Object.keys(bundle.components.mcpServers)),
    };
    for (const [component, noun] of [
      ["skills", "skills"],
      ["mcpServers", "MCP servers"],
    ] as const) {
      if (!written.includes(component)) continue;
      const absent = expected[component].filter((name) => !answer[component]?.includes(name));
      const fix: Advice = (command) =>
        `Grant the approvals that ${title} asks for, then run ${command("doctor", "--probe")} again.`;
      if (!answer[component])
        checks.push({ kind: "probe", status: "note", message: `${title} cannot say which ${noun} it loaded` });
      else if (absent.length === 0)
        checks.push({ kind: "probe", status: "ok", message: `${title} loaded the ${noun}` });
      else
        checks.push({
          kind: "probe",
          status: "failed",
          message: `${title} did not load these ${noun}: ${absent.join(", ")}`,
          fix,
        });
    }
  }
  return checks;
}
