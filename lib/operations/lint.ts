import { resolve } from "node:path";
import { type BundleContents, contentsOf } from "../bundle/summary.ts";
import type { CommonOptions } from "../context.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import { type HarnessLosses, lossesOf } from "../harness/losses.ts";
import { readComposed } from "../resolve/compose.ts";
import { withSession } from "../session.ts";
import { type LintReport, lintSource } from "../source/lint.ts";

export interface LintOptions extends CommonOptions {
  /** The source folder. Default: the working folder. */
  readonly dir?: string;
  /** One plugin of a marketplace. */
  readonly plugin?: string;
  /** Warnings fail too. */
  readonly strict?: boolean;
}

export interface LintResult extends LintReport, BundleContents {
  readonly name: string;
  readonly passed: boolean;
  readonly files: number;
  readonly bytes: number;
  /** For each built-in harness, what it will not get. */
  readonly harnesses: readonly HarnessLosses[];
}

/** Checks a source for what cannot work or must not ship. Findings are returned, not thrown. */
export function lint(options: LintOptions = {}): Promise<LintResult> {
  return withSession(options, async (session) => {
    const { context } = session;
    const source = await readComposed(session, resolve(context.cwd, options.dir ?? "."), { plugin: options.plugin });
    const report = lintSource(source);
    const { bundle } = source;
    return {
      name: bundle.name,
      passed: !report.findings.some(
        ({ severity }) => severity === "error" || (options.strict && severity === "warning"),
      ),
      ...contentsOf(bundle),
      files: bundle.files.length,
      bytes: bundle.files.reduce((total, { size }) => total + size, 0),
      ...report,
      harnesses: BUILT_IN_PROFILES.map((profile) => lossesOf(bundle, profile)),
    };
  });
}
