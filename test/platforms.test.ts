import { chmodSync, readFileSync, renameSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { collisions } from "../lib/bundle/paths.ts";
import { createContext } from "../lib/context.ts";
import { planPlace } from "../lib/install/plan-place.ts";
import { inspectCode } from "../lib/store/code.ts";
import { sha256 } from "../lib/support/digest.ts";
import { move } from "../lib/support/files.ts";
import { hasLauncher } from "../lib/sync/launcher.ts";
import { newUser } from "./support/cli.ts";
import { skillFiles } from "./support/kit.ts";
import { execute, missing } from "./support/programs.ts";
import { scratch } from "./support/scratch.ts";

vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, renameSync: vi.fn(fs.renameSync) };
});
afterEach(() => vi.resetAllMocks());

describe("the user's folders", () => {
  const windows = { USERPROFILE: "C:\\Users\\A B", HOME: "/c/msys", XDG_CONFIG_HOME: "/c/xdg" };

  it("are under AppData on Windows, whatever Git Bash sets", () => {
    expect(createContext({ env: windows }, "win32").dirs).toEqual({
      config: "C:\\Users\\A B\\AppData\\Roaming\\skilloci",
      machineConfig: "C:\\ProgramData\\skilloci",
      store: "C:\\Users\\A B\\AppData\\Local\\skilloci\\store",
      data: "C:\\Users\\A B\\AppData\\Local\\skilloci\\data",
      backups: "C:\\Users\\A B\\AppData\\Local\\skilloci\\backups",
      cache: "C:\\Users\\A B\\AppData\\Local\\cache\\skilloci",
    });
  });

  it("follow a redirected profile and SKILLOCI_CACHE on Windows", () => {
    const env = { ...windows, APPDATA: "\\\\server\\roam", LOCALAPPDATA: "D:\\local", SKILLOCI_CACHE: "E:/cache" };
    expect(createContext({ env }, "win32").dirs).toMatchObject({
      config: "\\\\server\\roam\\skilloci",
      store: "D:\\local\\skilloci\\store",
      cache: "E:\\cache",
    });
  });

  it("are XDG's on macOS, where an empty variable counts as unset", () => {
    const env = { HOME: "/Users/a", XDG_CONFIG_HOME: "", XDG_CACHE_HOME: "/Volumes/fast" };
    expect(createContext({ env }, "darwin").dirs).toMatchObject({
      config: "/Users/a/.config/skilloci",
      store: "/Users/a/.local/share/skilloci/store",
      cache: "/Volumes/fast/skilloci",
    });
  });
});

describe("a rename over an open file", () => {
  const refusal = (code) => () => {
    throw Object.assign(new Error(code), { code });
  };

  it("is tried again on Windows until the file is let go", () => {
    const folder = scratch({ new: "new", old: "old" });
    for (const code of ["EPERM", "EBUSY", "EACCES"]) renameSync.mockImplementationOnce(refusal(code));
    move(join(folder, "new"), join(folder, "old"), "win32");
    expect(readFileSync(join(folder, "old"), "utf8")).toBe("new");
  });

  it.each([
    ["win32", "EPERM", 41],
    ["win32", "ENOENT", 1],
    ["darwin", "EPERM", 1],
  ])("on %s, fails with %s after %i tries", (platform, code, tries) => {
    renameSync.mockImplementation(refusal(code));
    expect(() => move("a", "b", platform)).toThrow(code);
    expect(renameSync).toHaveBeenCalledTimes(tries);
  });
});

describe("the launcher on Windows", () => {
  const found = (...folders) => hasLauncher(createContext({ env: { Path: folders.join(";") } }, "win32"));

  it("is npm's .cmd file, on a Path split at semicolons", () => {
    expect(found(scratch(), scratch({ "skilloci.cmd": "" }))).toBe(true);
    expect(found(scratch({ skilloci: "#!/bin/sh" }))).toBe(false);
  });

  it("does not count in npx's folder", () => {
    expect(found(join(scratch({ "_npx/1/skilloci.cmd": "" }), "_npx/1"))).toBe(false);
  });
});

describe("an installed folder", () => {
  const content = (text) => ({ size: text.length, sha256: sha256(text), from: Buffer.from(text) });
  const placeOf = (onDisk, wanted) => ({ path: scratch(onDisk), bundle: "kit", wanted: new Map(wanted), owned: [{}] });
  const problems = (place, modes = false) =>
    planPlace(place, { force: false, modes }).differences.map(({ problem }) => problem);

  it("may lack executable bits only on Windows", () => {
    const place = placeOf({ "run.sh": "true" }, [["run.sh", { ...content("true"), executable: true }]]);
    chmodSync(join(place.path, "run.sh"), 0o644);
    expect(inspectCode(place, createContext({}, "win32"))).toEqual([]);
    expect(inspectCode(place, createContext({}, "darwin"))).toMatchObject([{ problem: "mode" }]);
  });

  it("tells git's CRLF from an edit", () => {
    expect(problems(placeOf({ a: "1\r\n2\r\n" }, [["a", content("1\n2\n")]]))).toEqual(["line-endings"]);
    expect(problems(placeOf({ a: "1\r\n3\r\n" }, [["a", content("1\n2\n")]]))).toEqual(["in-the-way"]);
  });

  it("takes what Finder and Explorer leave for debris", () => {
    expect(problems(placeOf({ ".DS_Store": "", "Thumbs.db": "" }, []))).toEqual(["debris", "debris"]);
  });

  it("is a conflict when a file of the user's differs from a new one of ours only in case", () => {
    expect(problems(placeOf({ "NOTES.md": "mine" }, [["notes.md", content("ours")]]))).toEqual(["modified"]);
    expect(problems(placeOf({ "OTHER.md": "mine" }, [["notes.md", content("ours")]]))).toEqual(["added", "missing"]);
  });
});

describe("names that only Linux can hold", () => {
  it("clash by case or by Unicode form", () => {
    expect(collisions(["Docs/a", "docs/b"])).toEqual([["Docs/", "docs/"]]);
    expect(collisions(["caf\u00e9", "cafe\u0301"])).toHaveLength(1);
    expect(collisions(["docs/a", "docs/b"])).toEqual([]);
  });

  it.runIf(process.platform === "linux").each(["skill.md", "aux.txt", "a:b", "end."])(
    "stop a push: %s",
    async (name) => {
      const source = scratch({ ...skillFiles("kit", ["a"]), [`skills/a/${name}`]: "text" });
      const { exit, error } = await newUser().json(["push", "oci:layout:1.0.0", source, "--unsigned"]);
      expect([exit, JSON.stringify(error)]).toEqual([2, expect.stringContaining(name)]);
    },
  );
});

it.skipIf(missing("actionlint")).each(["test.yml", "release.yml"])(
  "the workflow %s passes actionlint",
  async (name) => {
    const cwd = resolve(import.meta.dirname, "..");
    expect(await execute("actionlint", [`.github/workflows/${name}`], { cwd })).toMatchObject({ code: 0, stdout: "" });
  },
);
