import { mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { stringify } from "smol-toml";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { managedEntries } from "../harness/adapter/dispatch-entry.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import { MANAGED_HARNESSES } from "../managed/harnesses/index.ts";
import { withSession } from "../session.ts";
import { readIfPresent, writeAtomically } from "../support/files.ts";
import { formatJson } from "../support/json.ts";

export interface PolicyExportOptions extends CommonOptions {
  /** Stands for the root of a machine's file system. */
  readonly out: string;
  /** Default: every harness that has managed settings. */
  readonly harnesses?: readonly string[];
  readonly dryRun?: boolean;
}

export interface PolicyExportResult {
  readonly files: readonly { readonly harness: string; readonly path: string }[];
  readonly dryRun: boolean;
}

/** Writes the managed files that start the launcher. They name no bundle, so no release or policy changes them. */
export function policyExport(options: PolicyExportOptions): Promise<PolicyExportResult> {
  return withSession(options, async ({ context }) => {
    const { harnesses = MANAGED_HARNESSES.map(({ id }) => id), dryRun = false } = options;
    const files = [...new Set(harnesses)].map((harness) => {
      const { path, text } = managedFile(harness);
      return { harness, path: resolve(context.cwd, options.out, path), text };
    });
    const taken = files.filter(({ path, text }) => (readIfPresent(path)?.toString() ?? text) !== text);
    if (taken.length > 0) {
      throw new SkillociError("conflict", "These files hold other settings, so nothing was written", {
        details: taken.map(({ path }) => path),
        hint: "Export into an empty folder, and add what it writes to your own files.",
      });
    }
    for (const { path, text } of dryRun ? [] : files) {
      mkdirSync(dirname(path), { recursive: true });
      writeAtomically(path, text);
    }
    return { files: files.map(({ harness, path }) => ({ harness, path })), dryRun };
  });
}

function managedFile(id: string): { path: string; text: string } {
  const harness = MANAGED_HARNESSES.find((one) => one.id === id);
  const dialect = BUILT_IN_PROFILES.find((one) => one.id === id)?.hooks;
  if (!harness || dialect?.channel !== "config") {
    throw new SkillociError("invalid-input", `skilloci writes no managed settings for "${id}"`, {
      hint: `Name any of: ${MANAGED_HARNESSES.map((one) => one.id).join(", ")}.`,
    });
  }
  const { path, document } = harness.exported(managedEntries(id, dialect, harness.moreEvents));
  return { path, text: path.endsWith(".toml") ? `${stringify(document).trimEnd()}\n` : formatJson(document) };
}
