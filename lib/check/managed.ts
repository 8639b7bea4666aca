import { describeStopped, type ManagedReport } from "../sync/managed.ts";
import type { CheckDraft } from "./checks.ts";

/** Which managed settings were read, which cannot be, and what they stop. `checkGuards` speaks of the guards. */
export function checkManaged(reports: readonly ManagedReport[]): CheckDraft[] {
  return reports.flatMap(({ title, files, problems, unseen, stopped }) => {
    const read = files.length > 0 ? `managed settings were read from ${files.join(", ")}` : "no managed settings file";
    const unreadable = problems.map((problem) => ({ problem, fix: "Tell whoever manages this machine." }));
    const note = {
      kind: "managed",
      status: "note",
      message: `${title}: ${read}. skilloci cannot read ${unseen}`,
    } as const;
    return [
      ...(unseen ? [note] : []),
      ...[...unreadable, ...describeStopped(stopped.filter(({ isGuard }) => !isGuard))].map(
        ({ problem, fix }): CheckDraft => ({
          kind: "managed",
          status: "warning",
          message: `${title}: ${problem}`,
          fix,
        }),
      ),
    ];
  });
}
