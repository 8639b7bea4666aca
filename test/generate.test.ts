import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, it } from "vitest";
import { example, newUser } from "./support/cli.ts";
import { missingData, publicData } from "./support/public-data.ts";
import { scratch, skillText, snapshot, writeTree } from "./support/scratch.ts";

const SCHEMAS = publicData("agent-plugins");
const SMALL = { "skilloci.yaml": "name: kit\nversion: 1.0.0\n", "skills/one/SKILL.md": skillText("one") };

const user = newUser({ TRACKER_TOKEN: "the-value-of-the-secret" });
const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
const check = (...args) => user.json(["generate", ...args, "--check"]);

async function generated(files = SMALL) {
  const source = scratch(files);
  await user.ok(["generate", source]);
  return source;
}

describe("generate", () => {
  it("writes every packaging with one version and no secret, the same each time, and leaves the bundle as it was", async () => {
    const source = scratch();
    cpSync(example, source, { recursive: true });
    const before = await user.ok(["lint", source]);
    const { packagings } = await user.ok(["generate", source]);

    expect(packagings.map(({ id, manifest }) => [id, readJson(source, manifest).version])).toEqual(
      ["agent-plugins", "claude", "codex", "gemini", "kimi", "muse", "cursor", "pi", "opencode"].map((id) => [
        id,
        "1.0.0",
      ]),
    );
    const first = snapshot(source);
    expect(JSON.stringify(first)).not.toContain("the-value-of-the-secret");
    expect((await user.ok(["generate", source])).changes).toEqual([]);
    expect(snapshot(source)).toEqual(first);
    expect(await user.ok(["lint", source])).toEqual(before);
  });

  it.skipIf(missingData(SCHEMAS))("writes Agent Plugins files that the published schemas accept", async () => {
    const mcpServers = {
      bundled: {
        command: "${PLUGIN_ROOT}/serve.sh",
        args: ["${PLUGIN_DATA}"],
        cwd: "${PLUGIN_ROOT}",
        env: { KEY: "${KEY}" },
      },
      remote: { type: "http", url: "https://mcp.example/", headers: { "X-Team": "docs" } },
      older: { type: "sse", url: "https://mcp.example/sse" },
    };
    const awkward = scratch({
      "skilloci.yaml": JSON.stringify({ name: "My_Kit..2", mcpServers }),
      "serve.sh": "#!/bin/sh\n",
    });
    for (const source of [example, awkward]) {
      const out = scratch();
      await user.ok(["generate", source, "--out", out]);
      for (const name of ["plugin", "mcp"]) {
        const validate = new Ajv2020().compile(readJson(SCHEMAS, `${name}.schema.json`));
        validate(readJson(out, `${name}.json`));
        expect(validate.errors).toBeNull();
      }
    }
  });

  it("names each missing, edited and extra file with --check, and writes nothing", async () => {
    const source = await generated();
    expect(await check(source)).toMatchObject({ exit: 0, changes: [] });
    rmSync(join(source, "plugin.json"));
    appendFileSync(join(source, "gemini-extension.json"), " ");
    writeTree(source, { ".codex-plugin/notes.txt": "mine" });
    const before = snapshot(source);

    expect(await check(source)).toMatchObject({
      exit: 4,
      changes: [
        { path: "gemini-extension.json", state: "edited" },
        { path: "plugin.json", state: "missing" },
        { path: ".codex-plugin/notes.txt", state: "extra" },
      ],
    });
    expect(snapshot(source)).toEqual(before);
  });

  it("follows the source without --force, and removes what it no longer generates", async () => {
    const source = await generated({
      ...SMALL,
      "commands/old.md": "Do it.\n",
      "skills/group/deep/SKILL.md": skillText("deep"),
    });
    expect(readFileSync(join(source, "skills/deep/SKILL.md"), "utf8")).toBe(skillText("deep"));
    for (const path of ["commands/old.md", "skills/group"]) rmSync(join(source, path), { recursive: true });
    writeTree(source, { "skilloci.yaml": "name: kit\nversion: 1.10.0\n" });
    expect((await check(source)).changes).toEqual(
      expect.arrayContaining([
        { path: "commands/old.toml", state: "obsolete" },
        { path: "plugin.json", state: "stale" },
      ]),
    );

    await user.ok(["generate", source]);
    expect(snapshot(source)).toEqual(
      snapshot(await generated({ ...SMALL, "skilloci.yaml": "name: kit\nversion: 1.10.0\n" })),
    );
  });

  it("stops before any write at an edited or foreign file, and --force backs both up", async () => {
    const source = await generated();
    writeTree(source, {
      "gemini-extension.json": "edited",
      "commands/new.md": "Do it.\n",
      "commands/new.toml": "mine",
    });
    const before = snapshot(source);
    expect(await user.json(["generate", source])).toMatchObject({
      exit: 5,
      error: { details: ["commands/new.toml: not generated", "gemini-extension.json: edited by hand"] },
    });
    expect(snapshot(source)).toEqual(before);

    const { backups } = await user.ok(["generate", source, "--force"]);
    expect(backups.map(({ backup }) => readFileSync(backup, "utf8"))).toEqual(["mine", "edited"]);
    expect((await check(source)).exit).toBe(0);
  });

  it("never rewrites the manifests that the source is read from, and checks their version", async () => {
    const own = {
      ".claude-plugin/plugin.json": '{"name":"own","version":"2.0.0"}',
      "package.json": '{"version":"0.1.0"}',
    };
    const source = scratch({ ...own, "skills/one/SKILL.md": skillText("one") });
    const { packagings } = await user.ok(["generate", source, "--force"]);

    expect(snapshot(source)).toMatchObject(own);
    expect(packagings.filter(({ authored }) => authored).map(({ id }) => id)).toEqual(["claude", "pi", "opencode"]);
    expect(packagings.find(({ id }) => id === "pi").omissions[0]).toContain('needs "pi": {"skills":["./skills/"]');
    expect(await check(source)).toMatchObject({ exit: 4, changes: [{ path: "package.json", state: "other-version" }] });
  });

  it("makes a whole plugin with --out, also inside the source", async () => {
    const source = scratch({ ...SMALL, "skills/one/run.sh": "#!/bin/sh\n" });
    const args = [source, "--out", join(source, "dist")];
    await user.ok(["generate", ...args]);
    expect(snapshot(join(source, "dist"))["skills/one/run.sh"]).toBe("<x>#!/bin/sh\n");
    expect((await check(...args)).exit).toBe(0);
    writeTree(source, { "dist/notes.txt": "mine" });
    expect(await check(...args)).toMatchObject({ exit: 4, changes: [{ path: "notes.txt", state: "extra" }] });
  });

  it("finds no drift after git has checked everything out with CRLF", async () => {
    const source = await generated({
      ...SMALL,
      "skilloci.yaml": "name: kit\nrouter: one\n",
      "commands/go.md": "---\nmodel: x\n---\nDo it.\n",
    });
    for (const [path, text] of Object.entries(snapshot(source))) {
      if (text !== "<folder>") writeFileSync(join(source, path), text.replaceAll("\n", "\r\n"), "latin1");
    }
    expect(await check(source)).toMatchObject({ exit: 0, changes: [] });
  });

  it("writes and deletes nothing outside the folder, whatever its links or its record say", async () => {
    const outside = scratch({ "keep.txt": "mine" });
    const [linked, listed] = [scratch(), scratch({ "skilloci.generated.json": '{"files":["../keep.txt"]}' })];
    symlinkSync(outside, join(linked, ".codex-plugin"));
    const exitOf = async (out) => (await user.json(["generate", scratch(SMALL), "--out", out, "--force"])).exit;
    expect([await exitOf(linked), await exitOf(listed)]).toEqual([5, 2]);
    expect(readdirSync(outside)).toEqual(["keep.txt"]);
  });
});
