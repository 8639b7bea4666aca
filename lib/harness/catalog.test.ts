import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { describe, expect, it } from "vitest";
import { builtIn } from "../../test/support/adapters.ts";
import { scratch, testContext, writeTree } from "../../test/support/scratch.ts";
import { harnessAdvice } from "./advice.ts";
import { BUILT_IN_PROFILES, loadProfiles } from "./catalog.ts";
import { detectHarnesses } from "./detect.ts";
import { matrixMarkdown } from "./matrix.ts";
import { profileSchema } from "./profile-schema.ts";
import { supportOf } from "./tiers.ts";

const read = (path) => readFileSync(join(import.meta.dirname, "../..", path), "utf8");
const acme = read("testdata/profiles/acme.yaml");
const load = (text) => loadProfiles(["./p.yaml"], testContext({ cwd: scratch({ "p.yaml": text }) }));

it("has the current matrix in docs/reference/harnesses.md", async () => {
  const page = read("docs/reference/harnesses.md").replace(
    /(?<=<!-- matrix -->\n).*(?=<!-- end matrix -->)/s,
    () => `\n${matrixMarkdown(BUILT_IN_PROFILES)}\n\n`,
  );
  await expect(page).toMatchFileSnapshot("../../docs/reference/harnesses.md");
});

it.each(BUILT_IN_PROFILES)("could have $id as an in-house profile, and verifies only what it writes", (profile) => {
  const { verified, packaging: _, plugins: __, ...data } = profile;
  expect(v.safeParse(profileSchema, JSON.parse(JSON.stringify(data))).issues).toBeUndefined();
  for (const scope of ["project", "user"]) {
    for (const component of verified?.[scope] ?? []) expect(supportOf(profile, component, scope).tier).toBe("verified");
  }
});

describe("an in-house profile", () => {
  it.each(["\r\n", "\r"])("reads the same with a byte-order mark and the line ending %j", async (ending) => {
    expect(await load(`\uFEFF${acme.replaceAll("\n", ending)}`)).toEqual(await load(acme));
  });

  it.each([
    [acme.replace("project: .acme", "project: ../acme"), "folder.project"],
    [acme.replace("commands:", "comands:"), "comands: unknown field"],
    [acme.replace('["{own}/skills"]', "[{own}/skills]"), "p.yaml:13"],
    [acme.replace("id: acme", "id: codex"), "built-in"],
    [acme.replace("channel: rules", "channel: rule"), "router.channel"],
    [`${acme}verified: {}\n`, "verified: unknown field"],
  ])("is refused with the cause (%#)", async (text, cause) => {
    const error = await load(text).catch((thrown) => thrown);
    expect(error.code).toBe("invalid-input");
    expect([error.message, ...error.details].join()).toContain(cause);
  });

  it("can have a component that is never written", async () => {
    const [profile] = await load(`${acme}observeOnly: [hooks]\n`);
    expect(supportOf(profile, "hooks", "project").tier).toBe("observe-only");
  });
});

it("names the id that was meant", async () => {
  await expect(loadProfiles(["claude-code"], testContext())).rejects.toMatchObject({ hint: 'Use "claude".' });
});

it("detects a harness by its program, its folder or its shell", () => {
  const context = testContext({ env: { PATH: scratch({ codex: "#!", agent: "#!" }), QWEN_CODE: "1" } });
  writeTree(context.home, { ".claude/x": "", ".agents/skills/x": "", ".gemini/antigravity-cli/x": "" });
  expect(detectHarnesses(BUILT_IN_PROFILES, context).map(({ id }) => id)).toEqual(["claude", "codex", "qwen", "agy"]);
});

describe("advice", () => {
  const kinds = async (id, context, installed) =>
    (await harnessAdvice(builtIn(id), "project", context.cwd, context, installed)).map(({ kind }) => kind);

  it("lasts until the harness's own files show that it was followed", async () => {
    const context = testContext();
    expect(await kinds("codex", context)).toEqual(["approval", "approval", "setting"]);
    expect(await kinds("codex", context, ["skills"])).toEqual(["setting"]);
    writeTree(context.home, {
      ".codex/config.toml": `features.omit_skill_descriptions = false
projects."${context.cwd}".trust_level = "trusted"
hooks.state."${context.cwd}/.codex/hooks.json:session_start:0:0".trusted_hash = "sha256:0"`,
    });
    expect(await kinds("codex", context)).toEqual([]);
  });

  it("takes trust from a folder above, and never from the project's own files", async () => {
    const context = testContext();
    const record = { ".copilot/config.json": `// managed\n{ "trustedFolders": ["${join(context.cwd, "..")}"] }` };
    writeTree(context.cwd, record);
    expect(await kinds("copilot", context)).toEqual(["approval"]);
    writeTree(context.home, record);
    expect(await kinds("copilot", context)).toEqual([]);
  });
});
