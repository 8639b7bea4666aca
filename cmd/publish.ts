import type { PackOptions, PackResult } from "../lib/operations/pack.ts";
import { type Invocation, oneOf } from "./command.ts";
import { bytes } from "./format.ts";
import { describeContents } from "./install-report.ts";
import { signingOptions, writeOptions } from "./options.ts";
import { packageLines } from "./packages-report.ts";
import type { Line } from "./terminal.ts";

/** What `push` and `pack` share. */
export function publishOptions(invocation: Invocation, dir: string | undefined): Omit<PackOptions, "output"> {
  const { flags, common } = invocation;
  const shape = oneOf("--shape", flags.shape ?? "artifact", ["artifact", "image"]);
  return {
    ...common,
    ...signingOptions(invocation),
    ...writeOptions(flags),
    dir,
    plugin: flags.plugin,
    allowUnpinned: flags["allow-unpinned"],
    shape,
  };
}

export function publishReport(verb: string, reference: string, result: Omit<PackResult, "file">): Line[] {
  const { contents, size, digest, signature, attestations = [], packages, dryRun } = result;
  const lines: Line[] = [
    { text: `${verb} ${reference}`, style: "good" },
    `  ${describeContents(contents)}; ${bytes(size)}`,
    `  ${digest}`,
  ];
  if (dryRun) return lines;
  const signed: Line = signature ? `  signed by ${signature.signer}` : { text: "  UNSIGNED", style: "warning" };
  const attested = attestations.map(({ kind, created }) => `  ${created ? "attested" : "already attested"}: ${kind}`);
  return [
    ...lines,
    signed,
    ...attested,
    ...packageLines(packages),
    `To install it: skilloci pull ${reference} ${signature?.trustFlags ?? "--allow-unsigned"}`,
  ];
}
