import { formatEdits } from "../bundle/patches/edits.ts";
import type { CommonOptions } from "../context.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { type PatchFile, patchFilesOf } from "../project/patch-files.ts";
import { readProjectAt } from "../project/project.ts";
import { findWorkspace, type ScopeOptions, selectLocked } from "../project/workspace.ts";
import { withSession } from "../session.ts";
import { findEdits } from "../sync/edits.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface ListEditsOptions extends CommonOptions, ScopeOptions, RegistryOptions, Pick<TrustOptions, "policy"> {}

export interface ListEditsResult {
  /** The installed files that were changed, added or deleted, and that no patch holds yet. */
  readonly edits: readonly {
    readonly bundle: string;
    readonly part?: string;
    readonly path: string;
    readonly change: "modified" | "added" | "removed";
    /** The changed lines. Absent where no patch can hold them. */
    readonly patch?: string;
  }[];
  readonly patches: readonly PatchFile[];
}

/** What the user changed in the installed files. It writes nothing. */
export function listEdits(options: ListEditsOptions = {}): Promise<ListEditsResult> {
  return withSession(options, async (session) => {
    const project = readProjectAt(session, findWorkspace(options, session.context));
    const { workspace, state } = project;
    const patches = selectLocked(workspace, state).flatMap(([bundle, locked]) =>
      patchFilesOf(workspace, bundle, locked),
    );
    const edits = (await findEdits(project)).map(({ bundle, part, path, change, edit }) => ({
      ...{ bundle, part, path, change },
      patch: edit && (/^@@.*/ms.exec(formatEdits([edit]))?.[0].replace(/\n$/, "") ?? ""),
    }));
    return { edits, patches };
  });
}
