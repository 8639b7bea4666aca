import { launchedParts } from "../../bundle/capabilities/access.ts";
import type { Capabilities, Capability } from "../../bundle/capabilities/model.ts";
import { lineOf, reviewRows } from "../../bundle/capabilities/review.ts";
import type { BundleIndex } from "../../bundle/model.ts";
import { type AppliedRule, denied } from "../../trust/policy/policy.ts";

/** Applies `require: [access]`, and as much of `[sandbox]` as the bundle decides. The launcher does the rest. */
export async function requireConfinable(
  rules: readonly AppliedRule[],
  name: string,
  bundle: Pick<BundleIndex, "components">,
  read: () => Promise<Pick<Capabilities, "list">>,
): Promise<void> {
  for (const rule of rules) {
    const [access, sandbox] = [rule.require?.includes("access"), rule.require?.includes("sandbox")];
    if (!access && !sandbox) continue;
    const { list } = await read();
    const silent = launchedParts(bundle).flatMap(([part, declared]) => (declared ? [] : [part]));
    const inFrontmatter = list.filter((found) => isProgram(found) && found.part && !/^(hook|server):/.test(found.part));
    if (access && silent.length + inFrontmatter.length > 0) {
      const message = `${name} has hooks or servers that declare no access, which the policy requires`;
      const hint = "Ask the publisher to list each under `access:` in skilloci.yaml.";
      throw denied(rule, message, [...silent, ...reviewRows(inFrontmatter).map(lineOf)], hint);
    }
    const outside = list.filter((found) => (isProgram(found) ? !found.part : STARTED_BY_HARNESS.includes(found.kind)));
    if (outside.length > 0) {
      const message = `${name} has code that a harness starts by itself, and the policy requires that code is confined`;
      const hint = "Ask the publisher for a bundle without it, or ask whoever keeps the policy.";
      throw denied(rule, message, reviewRows(outside).map(lineOf), hint);
    }
  }
}

const STARTED_BY_HARNESS: readonly Capability["kind"][] = ["inline-code", "workflow", "adapter-file"];

function isProgram({ kind }: Capability): boolean {
  return kind === "hook" || kind === "server";
}
