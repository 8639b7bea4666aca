// What depends on git, which test/packages/windows.test.ts has none of under Wine.
import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { windowsServer } from "../lib/harness/place/windows-server.ts";
import { selectFiles } from "../lib/source/selection.ts";
import { readTree } from "../lib/source/tree.ts";
import { findProgram, missing } from "./support/programs.ts";
import { scratch, testContext, writeTree } from "./support/scratch.ts";

const git = (cwd, ...args) => execFileSync("git", args, { cwd, stdio: "pipe" });

function repository(files) {
  const folder = scratch(files);
  git(folder, "init");
  git(folder, "config", "core.fileMode", "false");
  return folder;
}

describe.skipIf(missing("git"))("on Windows", () => {
  // This system splits PATH at colons, and Windows at semicolons.
  const windows = (PATH = dirname(findProgram("git"))) => ({ ...testContext({ env: { PATH } }), platform: "win32" });

  describe("a server's entry", () => {
    const shared = { command: "skilloci", args: ["run", "server", "a".repeat(64), "skilloci"] };
    const own = { command: process.execPath, args: [expect.stringMatching(/skilloci\.cjs$/), ...shared.args] };
    const place = (project, { context = windows(), isPersonal = false } = {}) =>
      windowsServer(shared, join(project, ".mcp.json"), isPersonal, { project, context });

    it("names Node only while git would not commit the file", () => {
      const project = repository();
      expect(place(project)).toEqual({ value: own });
      writeTree(project, { ".mcp.json": "{}" });
      expect(place(project)).toEqual({ value: shared, warning: expect.stringContaining("skilloci.exe") });
      writeTree(project, { ".git/info/exclude": "/.mcp.json\n" });
      expect(place(project)).toEqual({ value: own });
      git(project, "add", "--force", ".mcp.json");
      expect(place(project).value).toEqual(shared);
    });

    it("takes a file for the team's where there is no git to ask, unless it names Node already", () => {
      const context = windows(scratch());
      expect(place(repository({ ".mcp.json": "{}" }), { context }).value).toEqual(shared);
      expect(place(repository({ ".mcp.json": JSON.stringify(process.execPath) }), { context }).value).toEqual(own);
    });

    it("leaves it to skilloci.exe, where that is on PATH", () => {
      const folder = scratch({ "skilloci.exe": "" });
      const context = windows(folder);
      expect(place(repository(), { context })).toEqual({ value: shared });
      expect(place(scratch(), { context, isPersonal: true })).toEqual({
        value: { ...shared, command: join(folder, "skilloci.exe") },
      });
    });
  });

  it("a script is executable by git's index, else by its first line, and is reported where they disagree", () => {
    const scripts = ["marked.sh", "unmarked.sh", "new.sh"];
    const folder = repository({
      ...Object.fromEntries(scripts.map((name) => [`a/${name}`, "#!/bin/sh\n"])),
      "a/lib.rs": "#![no_std]\n",
    });
    for (const name of scripts) chmodSync(join(folder, "a", name), 0o644);
    git(folder, "add", "a/unmarked.sh");
    git(folder, "add", "--chmod=+x", "a/marked.sh");

    const findings = [];
    const wanted = { skills: [], paths: ["a"], renamed: new Map(), wholeTree: false, unwanted: [] };
    const { files } = selectFiles(readTree(folder, windows()), wanted, findings);
    expect(files.flatMap(({ path, executable }) => (executable ? [path] : []))).toEqual(["a/marked.sh", "a/new.sh"]);
    expect(findings).toMatchObject([
      { rule: "stray-file", file: "a/lib.rs" },
      { rule: "stray-file", file: "a/new.sh" },
      { rule: "not-executable", severity: "warning", file: "a/unmarked.sh" },
    ]);
  });
});
