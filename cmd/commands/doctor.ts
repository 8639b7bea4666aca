import { SkillociError } from "../../lib/errors.ts";
import { doctor } from "../../lib/operations/doctor.ts";
import type { Command } from "../command.ts";
import { registryOptions, scopeOptions } from "../options.ts";
import type { Line } from "../terminal.ts";
import { driftFailure, verifyReport } from "../verify-report.ts";

const STYLES = { ok: "good", note: "faint", warning: "warning", failed: "bad" } as const;

export const run: Command = async ({ flags, common }) => {
  const { harness: harnesses, probe, strict, policy } = flags;
  const result = await doctor({
    ...common,
    ...scopeOptions(flags),
    ...registryOptions(flags),
    harnesses,
    probe,
    strict,
    policy,
  });
  const checks = result.checks.flatMap(({ status, message, fix }): Line[] => [
    { text: `${status.padEnd(8)} ${message}`, style: STYLES[status] },
    ...(fix ? [`         fix: ${fix}`] : []),
  ]);
  const unready = new SkillociError("drift", "This machine is not ready for the install", {
    advice: (command) => `Apply the fixes above, then run ${command("doctor")} again.`,
  });
  const failure = driftFailure(result.verification) ?? (result.ok ? undefined : unready);
  return { result, lines: [...verifyReport(result.verification), ...checks], failure };
};
