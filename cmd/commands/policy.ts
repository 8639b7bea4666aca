import { policyPush } from "../../lib/operations/policy-push.ts";
import { type Command, oneOf } from "../command.ts";
import { count } from "../format.ts";
import { registryOptions, signingOptions } from "../options.ts";

export const run: Command = async (invocation) => {
  const { args, flags, common } = invocation;
  const [action = "", reference = "", file = ""] = args;
  oneOf("The action", action, ["push"]);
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
