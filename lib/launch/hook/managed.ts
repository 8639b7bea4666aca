import type { Context } from "../../context.ts";
import type { InstalledHooks } from "../../store/hooks.ts";
import { realPathOf } from "../../support/files.ts";
import { loadPolicy } from "../../trust/policy/load.ts";
import { mandateFor, mandatesOf } from "../../trust/policy/mandatory.ts";
import { signersNamedFor } from "../../trust/policy/policy.ts";
import { describeSigner } from "../../trust/signer.ts";

type BundleTest = (bundle: Pick<InstalledHooks, "repository" | "signer">) => boolean;

/** What the machine's policy, and not the user's, says of a bundle. A broken policy throws. */
export async function machineTests(context: Context): Promise<{ namesSigner: BundleTest; isMandatory: BundleTest }> {
  const dirs = { ...context.dirs, config: context.dirs.machineConfig };
  const { files, problems } = await loadPolicy({ ...context, dirs, offline: true });
  if (problems[0]) throw problems[0];
  const mandates = mandatesOf(files, context);
  return {
    namesSigner: ({ repository, signer }) =>
      repository !== undefined && signersNamedFor(files, repository).some((named) => describeSigner(named) === signer),
    isMandatory: ({ repository }) =>
      repository !== undefined && mandateFor(mandates, repository, realPathOf(context.dirs.config)) !== undefined,
  };
}
