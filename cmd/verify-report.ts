import { SkillociError } from "../lib/errors.ts";
import { describeDifference, isEditedFile, OFFER_PATCH } from "../lib/install/difference.ts";
import type { VerifyResult } from "../lib/operations/verify.ts";
import { shortPath } from "./format.ts";
import { disabledLines, titleOf } from "./install-report.ts";
import type { Line } from "./terminal.ts";

const SURFACES = {
  same: "offers what was signed",
  changed: "offers something else",
  "not-recorded": "has no recorded tools",
  unreachable: "could not be asked",
};

export function verifyReport({ ok, bundles, harnesses, checked, servers }: VerifyResult): Line[] {
  const where = harnesses.length > 0 ? ` for ${harnesses.join(", ")}` : "";
  const what = bundles.every(({ signer }) => signer) ? "what was signed" : "the locked digest";
  const patches = bundles.some(({ patched }) => patched) ? ", with the locked patches" : "";
  const tally = checked === 1 ? `1 file${where} matches` : `${checked} files and entries${where} match`;
  return [
    ...bundles.flatMap((bundle) => [titleOf(bundle), ...disabledLines(bundle.disabled ?? [])]),
    ...servers.flatMap(({ server, status, changes }) => [
      `  MCP server ${server} ${SURFACES[status]}`,
      ...changes.map((change) => `    ${change}`),
    ]),
    ...(ok && bundles.length > 0 ? [{ text: `Verified: ${tally} ${what}${patches}.`, style: "good" } as const] : []),
  ];
}

export function driftFailure({ ok, drift, servers, warnings }: VerifyResult): SkillociError | undefined {
  if (ok) return undefined;
  if (drift.length > 0) {
    const needsForce = drift.some(({ problem }) => ["modified", "added", "in-the-way"].includes(problem));
    const isEdited = drift.some(isEditedFile);
    return new SkillociError("drift", "The install is not what was signed", {
      details: drift.map((difference) => describeDifference(difference, shortPath)),
      advice: (command) =>
        needsForce
          ? `Run ${command("pull", "--force")}, which backs up your changes and restores the rest.${isEdited ? ` ${OFFER_PATCH(command)}` : ""}`
          : `Run ${command("pull")}.`,
    });
  }
  const doubtful = servers.filter(({ status }) => status === "changed" || status === "unreachable");
  if (doubtful.length > 0) {
    return new SkillociError("drift", "An MCP server cannot be shown to offer what was signed", {
      details: doubtful.map(({ server, status }) => `${server} ${SURFACES[status]}`),
      hint: "Tell the publisher. If the change is wanted, they run `skilloci pin --update` and push a new version.",
    });
  }
  return new SkillociError("drift", "--strict does not allow warnings", {
    details: [
      ...warnings.map(({ message }) => message),
      ...servers.filter(({ status }) => status !== "same").map(({ server, status }) => `${server} ${SURFACES[status]}`),
    ],
    advice: (command) => `${command("pull", "--force")} clears debris. Remove a shadowing skill or a link by hand.`,
  });
}
