import { SkillociError } from "../../lib/errors.ts";
import type { ImportPlan } from "../../lib/import/plan.ts";
import { ImportRefused, type ImportResult, importInstalls } from "../../lib/operations/import-installs.ts";
import { importSource } from "../../lib/operations/import-source.ts";
import type { Command, Outcome } from "../command.ts";
import { planLines, sourceLines, wayBackLines } from "../import-report.ts";
import { installOptions } from "../install-options.ts";
import { installReport } from "../install-report.ts";

export const run: Command = async (invocation) => {
  const { flags, terminal } = invocation;
  const options = await installOptions(invocation);
  if (flags.out !== undefined) {
    const result = await importSource({ ...options, out: flags.out });
    return { result, lines: sourceLines(result) };
  }
  let isShown = false;
  const ask = (plan: ImportPlan): Promise<boolean> => {
    terminal.tell(planLines(plan));
    isShown = true;
    return terminal.confirm("Nobody signed these. Take them over?");
  };
  try {
    // Where no person can answer, `approve` is only the flag.
    const result = await importInstalls({
      ...options,
      confirmImport: typeof options.approve === "function" ? ask : undefined,
    });
    const { install, ...plan } = result;
    const rest = install ? [...installReport(install), ...wayBackLines(install, flags.global)] : [NOTHING_FOUND];
    return {
      result: { ...install, ...plan },
      lines: [...(isShown ? [] : planLines(plan)), ...rest],
      failure: failureOf(result),
    };
  } catch (error) {
    if (!(error instanceof ImportRefused)) throw error;
    return { result: error.plan, lines: isShown ? [] : planLines(error.plan), failure: error };
  }
};

const NOTHING_FOUND = "There is nothing to take over. For what you wrote by hand, run `skilloci import --out DIR`.";

function failureOf({ left, problems }: ImportResult): Outcome["failure"] {
  const failed = left.filter(({ code }) => code);
  if (failed.length + problems.length === 0) return undefined;
  return new SkillociError(failed[0]?.code ?? "invalid-input", "Not all could be imported, and that stays as it was", {
    details: [...problems, ...failed.map(({ name, reason }) => `${name}: ${reason}`)],
    hint: "Settle those, and run the same command again.",
  });
}
