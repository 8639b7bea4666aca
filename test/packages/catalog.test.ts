import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { describedSkill, publish, serveFolder } from "../support/catalog.ts";
import { newUser } from "../support/cli.ts";
import { startFakeRegistry } from "../support/fake-registry.ts";
import { newKey } from "../support/key-pair.ts";
import { execute } from "../support/programs.ts";
import { scratch } from "../support/scratch.ts";

// npm `skills` needs Node 22 or later.
const NODE_24 = join(import.meta.dirname, "../../.tools/node24/bin/node");
const files = {
  ...describedSkill("changelog", "Write release notes."),
  ...describedSkill("rollback", "Undo a bad deployment."),
  "skills/rollback/scripts/undo.sh": "#!/bin/sh\necho undone\n",
};

it("npm `skills` installs from the site's well-known index", async () => {
  const peers = scratch();
  const installed = await execute("npm", ["install", "--ignore-scripts", "--prefix", peers, "skills@1.7.4"], {
    env: process.env,
  });
  expect(installed.code, installed.stderr).toBe(0);

  const [{ host }, team, user, site] = [await startFakeRegistry(), newKey(), newUser(), scratch()];
  await publish(`${host}/org/release:1.0.0`, files, team);
  await user.ok(["catalog", "push", `${host}/org/catalog`, `${host}/org/release`, "--key", team.key]);
  await user.ok(["catalog", "site", `${host}/org/catalog`, "--out", site, "--key", team.pub, "--well-known"]);
  const { origin } = await serveFolder(site, "/wiki/skills/");

  const args = ["add", `${origin}/wiki/skills`, "--skill", "*", "-a", "codex", "-y"];
  const env = { ...user.env, DO_NOT_TRACK: "1" };
  const added = await execute(NODE_24, [join(peers, "node_modules/.bin/skills"), ...args], { cwd: user.project, env });
  expect(added.code, added.stdout + added.stderr).toBe(0);
  for (const [path, text] of Object.entries(files)) {
    expect(readFileSync(join(user.project, ".agents", path), "utf8")).toBe(text);
  }
});
