import { SkillociError } from "../../lib/errors.ts";
import { policyExport } from "../../lib/operations/policy-export.ts";
import { policyPush } from "../../lib/operations/policy-push.ts";
import { type Command, oneOf } from "../command.ts";
import { count, shortPath } from "../format.ts";
import { registryOptions, signingOptions } from "../options.ts";

export const run: Command = async (invocation) => {
  const [action = ""] = invocation.args;
  oneOf("The action", action, ["push", "export"]);
  return (action === "push" ? push : exportFiles)(invocation);
};

const exportFiles: Command = async ({ args, flags, common }) => {
  if (!flags.out || args.length > 1) {
    throw new SkillociError("invalid-input", "`policy export` takes --out DIR, and no argument", {
      hint: "Usage: skilloci policy export --out DIR [--harness IDS].",
    });
  }
  const result = await policyExport({ ...common, out: flags.out, harnesses: flags.harness, dryRun: flags["dry-run"] });
  const lines = [
    ...result.files.map(({ path }) => `${result.dryRun ? "Would write" : "Wrote"} ${shortPath(path)}`),
    "Deliver them with skilloci and /etc/skilloci/policy.yaml. They run only bundles whose signer that policy names.",
  ];
  return { result, lines };
};

const push: Command = async (invocation) => {
  const { args, flags, common } = invocation;
  const [, reference, file] = args;
  if (reference === undefined || file === undefined) {
    throw new SkillociError("invalid-input", `${reference === undefined ? "REF" : "FILE"} is missing`, {
      hint: "Usage: skilloci policy push REF FILE.",
    });
  }
  const options = { ...common, ...registryOptions(flags), ...signingOptions(invocation), dryRun: flags["dry-run"] };
  const result = await policyPush({ ...options, reference, file });
  const { repository, tag, serial, digest, signature, dryRun } = result;
  const revoked = [count(result.revokedDigests, "revoked digest"), count(result.revokedKeys, "revoked key")];
  if (result.revokedPackages > 0) revoked.push(count(result.revokedPackages, "revoked package"));
  return {
    result,
    lines: [
      { text: `${dryRun ? "Would publish" : "Published"} ${repository}:${tag}, serial ${serial}`, style: "good" },
      `  ${[count(result.rules, "rule"), ...revoked].join(", ")}`,
      `  ${digest}`,
      ...(result.expiresAt ? [`  expires at ${result.expiresAt}: push it again before then`] : []),
      ...(signature ? [`  signed by ${signature.signer}`, "To apply it on a machine at once: skilloci enforce"] : []),
    ],
  };
};
