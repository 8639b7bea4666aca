import { SkillociError } from "../../lib/errors.ts";
import { shellWord } from "../../lib/support/programs.ts";
import { type Command, type Invocation, type Outcome, oneOf } from "../command.ts";
import type { FlagName } from "../flags.ts";
import { count, shortPath } from "../format.ts";
import { registryOptions, signingOptions, trustOptions, writeOptions } from "../options.ts";
import type { Line } from "../terminal.ts";

const NOT_FOR: Readonly<Record<"push" | "site", readonly FlagName[]>> = {
  push: ["out", "intro", "well-known"],
  site: ["keyless", "fulcio-url", "rekor-url", "timestamp-url"],
};

export const run: Command = async (invocation) => {
  const action = oneOf("The word after `catalog`", invocation.args[0] ?? "", ["push", "site"]);
  const stray = NOT_FOR[action].find((flag) => flag in invocation.flags);
  if (stray) throw usageError(`\`catalog ${action}\` does not take --${stray}`);
  return action === "push" ? push(invocation) : site(invocation);
};

async function push(invocation: Invocation): Promise<Outcome> {
  const [, reference = "", ...repositories] = invocation.args;
  const { pushCatalog } = await import("../../lib/operations/push-catalog.ts");
  const result = await pushCatalog({
    ...sharedOptions(invocation),
    ...signingOptions(invocation),
    ...{ reference, repositories },
  });
  const { repository, tag, bundles, reused, leftOut, changed, dryRun, digest, signer, trustFlags } = result;
  const versions = bundles.reduce((sum, { tags }) => sum + tags.length, 0);
  const name = `${repository}:${tag}`;
  const lines: Line[] = [
    { text: `${changed ? (dryRun ? "Would push" : "Pushed") : "Unchanged:"} ${name}`, style: "good" },
    `  ${count(bundles.length, "bundle")}, ${count(versions, "version")}; ${reused} known from before`,
    ...(leftOut.length > 0
      ? [{ text: `  ${leftOut.length} left out: see the warnings`, style: "warning" } as const]
      : []),
    `  ${digest}`,
  ];
  const signed = [
    `  signed by ${signer}`,
    `To search it: skilloci search WORDS --catalog ${shellWord(name)} ${trustFlags}`,
  ];
  return { result, lines: dryRun ? lines : [...lines, ...signed] };
}

async function site(invocation: Invocation): Promise<Outcome> {
  const { args, flags } = invocation;
  const [, reference = "", extra] = args;
  if (extra !== undefined) throw usageError(`Unexpected argument "${extra}"`);
  if (flags.out === undefined) throw usageError("--out is missing");
  const { writeCatalogSite } = await import("../../lib/operations/write-catalog-site.ts");
  const result = await writeCatalogSite({
    ...sharedOptions(invocation),
    ...{ reference, out: flags.out, intro: flags.intro, wellKnown: flags["well-known"] },
  });
  const { index, bundles, wellKnownSkills, dryRun } = result;
  const lines: Line[] = [
    { text: `${dryRun ? "Would write" : "Wrote"} a site of ${count(bundles.length, "bundle")}`, style: "good" },
    `  ${shortPath(index)}`,
  ];
  if (wellKnownSkills === undefined) return { result, lines };
  const served = `  ${count(wellKnownSkills, "skill")} in .well-known/agent-skills/`;
  const caution = "  Other installers check no signature: they trust whoever can write to the site.";
  return { result, lines: [...lines, served, { text: caution, style: "warning" }] };
}

function sharedOptions({ flags, common }: Invocation) {
  const own = { bundleKeys: flags["bundle-key"], strict: flags.strict };
  return { ...common, ...registryOptions(flags), ...trustOptions(flags), ...writeOptions(flags), ...own };
}

function usageError(problem: string): SkillociError {
  return new SkillociError("invalid-input", problem, {
    hint: "Use `skilloci catalog push REF REPO...`, or `skilloci catalog site REF --out DIR`.",
  });
}
