import { dirname, resolve } from "node:path";
import type { Context } from "../../context.ts";
import { localPathOf } from "../../oci/reference.ts";
import type { MandatoryBundle, Policy, PolicyFile } from "./policy.ts";
import { normalRepository } from "./prefix.ts";

export type Mandate = MandatoryBundle & { readonly policyFile: string };

/** What `install` names, once for each repository. The machine's policy and what it includes decide first. */
export function mandatesOf(policy: Policy, { dirs }: Context): Mandate[] {
  const ordered = new Set<PolicyFile>(policy.filter(({ path }) => dirname(path) === dirs.machineConfig));
  for (const { includes } of ordered)
    for (const file of policy) if (includes.some(({ from }) => file.path.startsWith(`${from} (`))) ordered.add(file);
  const all = [...new Set([...ordered, ...policy])].flatMap(({ path, install = [] }) =>
    install.map((bundle) => ({ ...bundle, policyFile: path })),
  );
  return all.filter((one) => mandateFor(all, one.repository) === one);
}

/** `folder` holds the lockfile, to which a layout's path is relative. */
export function mandateFor(mandates: readonly Mandate[], locked: string, folder = ""): Mandate | undefined {
  const local = localPathOf(locked);
  const repository = local ? `${local.scheme}:${resolve(folder, local.path)}` : locked;
  return mandates.find((one) => normalRepository(one.repository) === normalRepository(repository));
}
