import type { Context } from "../../context.ts";
import type { InstalledHooks } from "../../store/hooks.ts";
import { loadPolicy } from "../../trust/policy/load.ts";
import { signersNamedFor } from "../../trust/policy/policy.ts";
import { describeSigner } from "../../trust/signer.ts";

/** Tells whether the machine's policy, and not the user's, names a bundle's signer. A broken policy throws. */
export async function machineSignerTest(context: Context): Promise<(bundle: InstalledHooks) => boolean> {
  const dirs = { ...context.dirs, config: context.dirs.machineConfig };
  const { files, problems } = await loadPolicy({ ...context, dirs, offline: true });
  if (problems[0]) throw problems[0];
  return ({ repository, signer }) =>
    repository !== undefined && signersNamedFor(files, repository).some((named) => describeSigner(named) === signer);
}
