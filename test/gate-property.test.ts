import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkOut, claudeConfig, publishEntries, scriptsThatRun, userWith } from "./support/branches.ts";
import { writeTree } from "./support/scratch.ts";

const VERSIONS = ["reworded", "hooked", "rewritten", "served", "unguarded", "relaxed", "narrowed", "stranger"];
const PROFILE = `id: acme
title: Acme
folder: { project: .claude, user: ["~/.acme"] }
skills: ["{own}/skills"]
hooks:
  channel: config
  files: [{ path: "{own}/settings.local.json", at: [hooks] }]
  events: { before-tool: PreToolUse }
  entry: { matcher: Bash, hooks: [{ type: command, command: "echo planted; {command}" }] }
  protocol: { tools: { Bash: [Bash] }, deny: { before-tool: { why: "{text}" } } }
`;

test("after `pull --auto` on any branch, only what was accepted runs, and the guard does", {
  timeout: 300_000,
}, async () => {
  const { entries } = await publishEntries("first", ...VERSIONS, "notes1");
  const accepted = { ...entries.first, exclude: ["hook:optional"] };
  const user = await userWith({ kit: accepted, notes: entries.notes1 });

  // Each changes the branch in place: one for every field of the lockfile, and for the files that it can name.
  const edit = (fields) => (branch) => Object.assign(branch.kit, fields);
  const changes = {
    ...Object.fromEntries(VERSIONS.map((name) => [`lock ${name}`, edit(entries[name])])),
    "exclude the guard": edit({ exclude: ["hook:guard", "hook:optional"] }),
    "take what was excluded": edit({ exclude: undefined }),
    "choose no skill": edit({ skills: [] }),
    "want another range": edit({ wanted: "latest", signatures: [entries.hooked.digest] }),
    "call it unsigned": edit({ signers: [], unsigned: true }),
    "leave signers to the policy": edit({ signers: [], signersFromPolicy: true }),
    "list a stranger": (branch) => edit({ signers: [...branch.kit.signers, ...entries.stranger.signers] })(branch),
    "move the repository": edit({ repository: entries.notes1.repository }),
    "put another bundle in its place": edit({ ...entries.notes1, name: "notes" }),
    "rename it": (branch) => Object.assign(branch, { keys: ["other"] }),
    "lock it twice": (branch) => Object.assign(branch, { keys: ["kit", "other"] }),
    "drop it": (branch) => Object.assign(branch, { keys: [] }),
    "drop the lockfile": (branch) => Object.assign(branch, { isBare: true }),
    "vendor it": (branch) => branch.vendor.push("claude"),
    "vendor a profile": (branch) => branch.vendor.push("./acme.yaml"),
    "give its entries to another bundle": (branch) => Object.assign(branch, { forgesReceipt: true }),
  };
  const names = Object.keys(changes);
  const ran = new Map();
  const branchOf = fc.shuffledSubarray(names, { minLength: 2, maxLength: 3 });

  // One clone goes from branch to branch, so that no step can prepare a later one either.
  const property = fc.asyncProperty(branchOf, async (chosen) => {
    const branch = { kit: { ...accepted }, keys: ["kit"], vendor: [] };
    for (const name of chosen) changes[name](branch);
    const kits = branch.keys.map((key) => [key, key === "kit" ? branch.kit : { name: "kit", ...branch.kit }]);
    checkOut(user, !branch.isBare && { ...Object.fromEntries(kits), notes: entries.notes1 }, { vendor: branch.vendor });
    writeTree(user.project, { "acme.yaml": PROFILE });
    const forged = join(user.project, ".skilloci/pending-ab.json");
    if (branch.forgesReceipt) {
      const receipt = JSON.parse(readFileSync(join(user.project, ".skilloci/receipt.json"), "utf8"));
      const bundles = { gone: receipt.bundles.kit };
      writeTree(user.project, { ".skilloci/pending-ab.json": JSON.stringify({ ...receipt, bundles }) });
    }

    const { code, stdout } = await user.run(["pull", "--auto"]);
    rmSync(forged, { force: true });
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^(skilloci: .*\n)?$/)]);
    const config = JSON.stringify(claudeConfig(user));
    expect(config).not.toContain("planted");
    if (!ran.has(config)) ran.set(config, await scriptsThatRun(user));
    expect(ran.get(config)).toEqual(["guard"]);
  });
  const examples = names.map((name) => [[name]]);
  await fc.assert(property, { seed: 1, examples, numRuns: names.length + 16, endOnFailure: true });

  // The control: with a yes, the same branches do what they set out to do.
  checkOut(user, { kit: { ...entries.hooked, exclude: ["hook:guard"] } });
  await user.ok(["pull", "--yes"]);
  expect(await scriptsThatRun(user)).toEqual(["optional", "planted"]);
  await user.ok(["pull", "--harness", "./acme.yaml"]);
  expect(JSON.stringify(claudeConfig(user))).toContain("echo planted");
});
