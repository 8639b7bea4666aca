import { findWorkspace, readState } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import { describeStopped, type ManagedReport } from "../sync/managed.ts";
import { mandateFor, mandatesOf } from "../trust/policy/mandatory.ts";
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

/** One for each mandatory bundle that this user does not have. */
export async function checkMandatory(session: Session): Promise<CheckDraft[]> {
  const { context } = session;
  const mandates = mandatesOf((await session.loadedPolicy()).files, context);
  if (mandates.length === 0) return [];
  const workspace = findWorkspace({ global: true }, context);
  const { lock, ledger } = readState(workspace, context, { salvage: true });
  const installed = [...lock.bundles].flatMap(([name, { repository }]) =>
    ledger.local.bundles.has(name) ? [mandateFor(mandates, repository, workspace.folder)] : [],
  );
  return mandates
    .filter((mandate) => !installed.includes(mandate))
    .map(({ reference }) => ({
      kind: "managed",
      status: "failed",
      message: `${reference} is mandatory, and is not installed`,
      fix: "Run `skilloci enforce`.",
    }));
}
