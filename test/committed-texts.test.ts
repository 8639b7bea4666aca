import { expect, it } from "vitest";
import { colleagueOf, newForge, textIn } from "./support/git.ts";
import { skillText, writeTree } from "./support/scratch.ts";

it("a git source's router stays in the committed file of a colleague's harness, until the bundle goes", async () => {
  const forge = newForge();
  forge.repository("acme/kit", {
    "skilloci.yaml": "name: kit\nrouter: guide\n",
    "skills/guide/SKILL.md": skillText("guide"),
  });
  const [user, path] = [forge.newUser(), ".codex/hooks.json"];
  await user.ok(["pull", "acme/kit", "--allow-unsigned", "--harness", "codex"]);
  expect(textIn(user, path)).toContain("run router");
  const colleague = colleagueOf(user, forge.newUser());
  writeTree(colleague.project, { [path]: textIn(user, path) });
  await colleague.ok(["pull", "--harness", "cursor"]);
  expect(textIn(colleague, path)).toBe(textIn(user, path));
  await colleague.ok(["remove", "kit"]);
  expect(textIn(colleague, path)).not.toContain("run router");
});
