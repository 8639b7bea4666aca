// A harness that cannot run a required guard gets no bundle, however the bundle arrives.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { newUser } from "./support/cli.ts";
import { newLayout } from "./support/kit.ts";
import { warned } from "./support/plugins.ts";
import { RELEASES, runReleased } from "./support/released.ts";
import { scratch, skillText } from "./support/scratch.ts";

const PLUGIN = {
  ".cursor-plugin/plugin.json": JSON.stringify({ name: "kit", version: "1.0.0" }),
  "skills/own/SKILL.md": skillText("own"),
  "hooks/hooks.json": JSON.stringify({
    version: 1,
    hooks: { beforeShellExecution: [{ command: "sh ./hooks/no.sh", failClosed: true }] },
  }),
  "hooks/no.sh": "exit 1\n",
};

async function expectWithheld(user, args) {
  const { warnings } = await warned(user, [...args, "--harness", "claude,kiro"]);
  expect(warnings).toMatch(/kit is not installed for Kiro.*required hook:no/);
  const has = (folder) => existsSync(join(user.project, folder, "skills/own"));
  expect([".claude", ".kiro", ".agents"].map(has)).toEqual([true, false, false]);
}

it("in a link", () => expectWithheld(newUser(), ["link", scratch(PLUGIN)]));

it("in an artifact that was pushed before `failClosed` counted, which shows the hook as required", async () => {
  const [user, reference] = [newUser(), `${newLayout()}:1.0.0`];
  await runReleased(RELEASES[1], user, ["push", reference, scratch(PLUGIN), "--unsigned"]);
  const { capabilities } = await user.ok(["inspect", reference]);
  expect(capabilities[0]).toMatchObject({ kind: "hook", detail: expect.stringContaining("(required)") });
  await expectWithheld(user, ["pull", reference, "--allow-unsigned", "--yes"]);
});
