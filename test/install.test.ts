import { createHash } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cli, example, newPublisher, newUser } from "./support/cli.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { kitFiles, newLayout, publish, skillFiles } from "./support/kit.ts";
import { execute, missing } from "./support/programs.ts";
import { scratch, skillText, snapshot, writeTree } from "./support/scratch.ts";

const SKILL = ".agents/skills/kit-review";
const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const times = (folder) =>
  [".", ...readdirSync(folder, { recursive: true })].map((path) => [path, statSync(join(folder, path)).ctimeMs]);

let publisher;
beforeAll(async () => {
  publisher = await newPublisher();
});

describe.skipIf(missing("docker-registry"))("with a real registry", () => {
  let registry;
  let release;
  let lockfile;
  const files = {
    ...kitFiles("1.0.0"),
    "skills/kit-review/logo.png": Buffer.from([137, 80, 0, 13, 10, 255]),
    "skills/kit-review/empty": "",
  };

  /** Someone whose project holds only the lockfile, after a pull. */
  async function colleague() {
    const user = newUser();
    writeFileSync(join(user.project, "skilloci.lock.json"), lockfile);
    await user.ok(["pull", "--harness", "codex"]);
    return user;
  }

  beforeAll(async () => {
    registry = await startRegistry();
    release = await publish(publisher, `${registry.host}/team/kit`, "1.0.0", files);
    await publisher.ok([...release.pull, "--harness", "claude"]);
    lockfile = readFileSync(join(publisher.project, "skilloci.lock.json"), "utf8");
  });
  afterAll(() => registry?.stop());

  test("the lockfile alone gives the same bytes and executable bits", async () => {
    const user = await colleague();
    expect(snapshot(join(user.project, SKILL))).toEqual(snapshot(join(scratch(files), "skills/kit-review")));
    expect(await user.ok(["verify"])).toMatchObject({ harnesses: ["codex"], bundles: [{ digest: release.digest }] });
  });

  test("a second pull writes nothing", async () => {
    const user = await colleague();
    const before = [times(user.project), times(user.home)];
    expect((await user.ok(["pull"])).changes).toEqual([]);
    expect([times(user.project), times(user.home)]).toEqual(before);
  });

  test("verify and an idle pull need neither the registry nor the cache", async () => {
    const user = await colleague();
    rmSync(user.env.SKILLOCI_CACHE, { recursive: true });
    await registry.stop();
    try {
      expect((await user.run(["verify"])).code).toBe(0);
      expect((await user.run(["pull"])).code).toBe(0);
      appendFileSync(join(user.project, SKILL, "SKILL.md"), "more");
      expect((await user.run(["verify"])).code).toBe(4);
    } finally {
      await registry.start();
    }
  });

  test("a corrupt cache entry is fetched again", async () => {
    const user = await colleague();
    for (const entry of readdirSync(user.env.SKILLOCI_CACHE, { recursive: true, withFileTypes: true })) {
      const path = join(entry.parentPath, entry.name);
      if (entry.isFile()) writeFileSync(path, Buffer.alloc(statSync(path).size));
    }
    rmSync(join(user.project, SKILL), { recursive: true });
    await user.ok(["pull"]);
    await user.ok(["verify"]);
  });

  test("going back to a cached version works offline", async () => {
    const user = newUser();
    const repository = `${registry.host}/team/back`;
    const first = await publish(publisher, repository, "1.0.0", skillFiles("back", ["one"]));
    const second = await publish(publisher, repository, "2.0.0", skillFiles("back", ["two"]));
    await user.ok([...first.pull, "--harness", "codex"]);
    await user.ok(second.pull);
    await user.ok(["pull", first.reference, "--offline"]);
    expect(readdirSync(join(user.project, ".agents/skills"))).toEqual(["one"]);
    expect((await newUser().json([...first.pull, "--harness", "codex", "--offline"])).exit).toBe(6);
  });

  test("a moved tag changes neither the install nor the lockfile", async () => {
    const moved = { ...files, "skills/kit-review/SKILL.md": skillText("kit-review", "Swapped.") };
    expect((await publisher.json(["push", release.reference, scratch(moved)])).error.code).toBe("version-taken");
    await publisher.ok(["push", release.reference, scratch(moved), "--force"]);
    const user = await colleague();
    expect(readFileSync(join(user.project, SKILL, "SKILL.md"), "utf8")).toContain("Review 1.0.0.");
    expect((await user.json(["pull", release.reference])).exit).toBe(3);
    expect((await user.json(["update"])).exit).toBe(3);
    expect(readFileSync(join(user.project, "skilloci.lock.json"), "utf8")).toBe(lockfile);
  });
});

describe("an installed project", () => {
  const layout = newLayout();
  let first;
  let second;
  beforeAll(async () => {
    first = await publish(publisher, layout, "1.0.0", kitFiles("1.0.0"));
    second = await publish(publisher, layout, "2.0.0", kitFiles("2.0.0"));
  });

  async function installed(own = {}, harness = "codex") {
    const user = newUser();
    writeTree(user.project, own);
    const before = snapshot(user.project);
    await user.ok([...first.pull, "--harness", harness]);
    return { ...user, before, at: (path) => join(user.project, path) };
  }

  test("verify names an edit, a deletion, an added file and a lost bit, whatever the receipt says", async () => {
    const user = await installed();
    const [original, edited] = [readFileSync(user.at(`${SKILL}/SKILL.md`)), skillText("kit-review", "Edited.")];
    writeTree(user.at(SKILL), { "SKILL.md": edited, "extra.md": "extra" });
    rmSync(user.at(".agents/skills/only-1-0-0/SKILL.md"));
    chmodSync(user.at(`${SKILL}/scripts/run.sh`), 0o644);
    const named = async () => {
      const { exit, drift } = await user.json(["verify"]);
      return [exit, drift.map(({ path }) => path).sort()];
    };
    const paths = [
      `${SKILL}/SKILL.md`,
      `${SKILL}/extra.md`,
      `${SKILL}/scripts/run.sh`,
      ".agents/skills/only-1-0-0/SKILL.md",
    ];
    expect(await named()).toEqual([4, paths.map(user.at)]);

    const receipt = readFileSync(user.at(".skilloci/receipt.json"), "utf8");
    const forged = receipt.replace(`"${sha256(original)}"`, `"${sha256(edited)}","extra.md":"${sha256("extra")}"`);
    expect(forged).not.toBe(receipt);
    writeFileSync(user.at(".skilloci/receipt.json"), forged);
    expect(await named()).toEqual([4, paths.map(user.at)]);
  });

  test("verify notices a changed config entry, and changed code in the store", async () => {
    const user = await installed({}, "claude");
    writeFileSync(
      user.at(".mcp.json"),
      readFileSync(user.at(".mcp.json"), "utf8").replace("docs.example", "other.example"),
    );
    const store = join(user.env.SKILLOCI_HOME, "store/code");
    const guard = join(store, readdirSync(store)[0], "tree/hooks/guard.mjs");
    writeFileSync(guard, "");
    expect((await user.json(["verify"])).drift).toMatchObject([
      { path: user.at(".mcp.json"), entry: "mcpServers.kit-docs", problem: "modified" },
      { path: guard, problem: "modified" },
    ]);
    await user.ok(["pull", "--force"]);
    await user.ok(["verify"]);
  });

  test("verify fails when nothing is installed", async () => {
    const user = await installed();
    const clone = newUser();
    cpSync(user.at("skilloci.lock.json"), join(clone.project, "skilloci.lock.json"));
    expect(await clone.json(["verify"])).toMatchObject({ exit: 4, error: { hint: "Run `skilloci pull`." } });
    expect((await newUser().json(["verify"])).exit).toBe(4);
  });

  test("debris and a shadowing skill are warnings, which --strict makes failures", async () => {
    const user = await installed();
    writeTree(user.at(SKILL), { "scripts/__pycache__/a.pyc": "x" });
    writeTree(user.home, { ".agents/skills/kit-review/SKILL.md": skillText("kit-review") });
    expect((await user.ok(["verify"])).warnings.map(({ kind }) => kind)).toEqual(["debris", "shadowed"]);
    expect((await user.json(["verify", "--strict"])).exit).toBe(4);
  });

  test("a hand-written skill of the same name survives, and --force backs it up", async () => {
    const user = newUser();
    const own = { "SKILL.md": skillText("kit-review", "Mine."), "notes.md": "mine" };
    writeTree(join(user.project, SKILL), own);
    const before = snapshot(user.project);
    expect((await user.json([...first.pull, "--harness", "codex"])).exit).toBe(5);
    expect(snapshot(user.project)).toEqual(before);
    const { backups } = await user.ok([...first.pull, "--harness", "codex", "--force"]);
    expect(backups.map(({ backup }) => snapshot(backup))).toEqual([own]);
  });

  test("a local edit stops a pull, an upgrade and a removal", async () => {
    const user = await installed();
    appendFileSync(user.at(`${SKILL}/SKILL.md`), "Mine.");
    const before = snapshot(user.project);
    for (const args of [["pull"], [...second.pull, "--yes"], ["remove", "kit"]]) {
      expect(await user.json(args)).toMatchObject({ exit: 5, error: { details: [`${SKILL}/SKILL.md was edited`] } });
    }
    expect(snapshot(user.project)).toEqual(before);
  });

  test("an added file outlives an upgrade and a removal", async () => {
    const user = await installed();
    writeTree(user.at(SKILL), { "mine/notes.md": "mine" });
    mkdirSync(user.at(`${SKILL}/mine/empty`));
    chmodSync(user.at(`${SKILL}/mine`), 0o700);
    await user.ok([...second.pull, "--yes"]);
    expect((await user.json(["verify"])).drift).toMatchObject([
      { path: user.at(`${SKILL}/mine/notes.md`), problem: "added" },
    ]);
    await user.ok(["remove", "kit"]);
    expect(snapshot(user.at(SKILL))).toEqual({ mine: "<folder>", "mine/empty": "<folder>", "mine/notes.md": "mine" });
    expect(statSync(user.at(`${SKILL}/mine`)).mode & 0o777).toBe(0o700);
  });

  test("a private folder and a broken link stay as they were, through an upgrade and into the backups", async () => {
    const user = await installed();
    writeTree(user.at(SKILL), { "mine/secret.md": "mine" });
    chmodSync(user.at(`${SKILL}/mine`), 0o700);
    symlinkSync("nowhere", user.at(`${SKILL}/broken`));
    await user.ok([...second.pull, "--yes"]);
    const [{ backup }] = (await user.ok(["pull", "--force"])).backups;
    expect(statSync(join(backup, "mine")).mode & 0o777).toBe(0o700);
    expect(readlinkSync(join(backup, "broken"))).toBe("nowhere");
  });

  test("what is missing is restored, and what is already right is adopted", async () => {
    const user = await installed();
    const whole = snapshot(user.at(".agents"));
    rmSync(user.at(".skilloci"), { recursive: true });
    rmSync(user.at(`${SKILL}/scripts`), { recursive: true });
    expect((await user.ok(["pull", "--harness", "codex"])).changes).toEqual([
      { path: user.at(SKILL), action: "update" },
    ]);
    expect(snapshot(user.at(".agents"))).toEqual(whole);
  });

  test("configs keep their comments and mode, a hook appears once, and remove gives back every byte", async () => {
    const own = {
      ".claude/settings.local.json":
        '{\r\n\t// mine\r\n\t"hooks": { "PreToolUse": [{ "hooks": [{ "type": "command", "command": "mine" }] }] },\r\n}',
      ".codex/config.toml": '# mine\nmodel = "x"   # aligned\n',
      ".claude/skills/mine/SKILL.md": skillText("mine"),
    };
    const user = await installed(own, "claude,codex,opencode");
    chmodSync(user.at(".codex/config.toml"), 0o600);
    await user.ok(["pull"]);
    await user.ok([...second.pull, "--yes"]);
    const settings = readFileSync(user.at(".claude/settings.local.json"), "utf8");
    expect(settings).toContain("// mine");
    expect(settings.match(/skilloci run hook/g)).toHaveLength(1);
    expect(statSync(user.at(".codex/config.toml")).mode & 0o777).toBe(0o600);
    await user.ok(["remove", "kit"]);
    expect(snapshot(user.project)).toEqual(user.before);
  });

  test("an edited hook is a conflict, and never runs twice", async () => {
    const user = await installed({}, "claude");
    const file = user.at(".claude/settings.local.json");
    const signed = readFileSync(file, "utf8");
    writeFileSync(file, signed.replace('"type": "command"', '"type": "command", "async": true'));
    for (const args of [["pull"], [...second.pull, "--yes"], ["remove", "kit"]])
      expect((await user.json(args)).exit).toBe(5);
    const { backups } = await user.ok(["pull", "--force"]);
    expect([readFileSync(file, "utf8"), readFileSync(backups[0].backup, "utf8")]).toEqual([
      signed,
      expect.stringContaining('"async": true'),
    ]);
  });

  test("editing a harness out of the receipt does not hide it from verify", async () => {
    const user = await installed({}, "claude");
    const withoutCodex = readFileSync(user.at(".skilloci/receipt.json"));
    await user.ok(["pull", "--harness", "codex"]);
    appendFileSync(user.at(`${SKILL}/SKILL.md`), "Edited.");
    writeFileSync(user.at(".skilloci/receipt.json"), withoutCodex);
    expect((await user.json(["verify"])).drift).toMatchObject([{ path: user.at(`${SKILL}/SKILL.md`) }]);
  });

  test("bytecode beside the code in the store is drift, and a pull clears it", async () => {
    const user = await installed();
    const store = join(user.env.SKILLOCI_HOME, "store/code");
    writeTree(join(store, readdirSync(store)[0]), { "tree/hooks/__pycache__/helper.cpython-311.pyc": "x" });
    expect((await user.json(["verify"])).exit).toBe(4);
    await user.ok(["pull"]);
    await user.ok(["verify", "--strict"]);
  });

  test("a namesake in another folder of the project is a warning", async () => {
    const user = await installed({}, "opencode");
    writeTree(user.project, { ".opencode/skills/kit-review/SKILL.md": skillText("kit-review") });
    expect((await user.ok(["verify"])).warnings).toMatchObject([
      { message: expect.stringContaining(".opencode/skills/kit-review") },
    ]);
  });

  test("each hint leads on from where the user is", async () => {
    const user = await installed();
    const hint = async (args, options) => (await user.json(args, options)).error.hint;
    expect(await hint(["verify", "--harness", "claude"])).toBe("Run `skilloci pull --harness claude`.");
    expect(await hint([...first.pull, "--harness", "codex"], { cwd: user.home })).toContain("Add --global");
    await user.ok([...first.pull, "--harness", "codex", "--global"]);
    rmSync(join(user.home, SKILL), { recursive: true });
    expect(await hint(["verify", "--global"])).toBe("Run `skilloci pull --global`.");
    await user.ok(["pull", "--global"]);
    writeTree(join(user.home, SKILL), { ".DS_Store": "" });
    expect((await user.json(["doctor", "--global"])).checks).toContainEqual(
      expect.objectContaining({ kind: "debris", fix: "Run `skilloci pull --force --global`." }),
    );
    rmSync(user.at("skilloci.lock.json"));
    for (const command of ["pull", "verify"]) expect(await hint([command])).toContain("`skilloci remove kit`");
  });

  test("a reference that is trusted through the lockfile must be the locked bundle", async () => {
    const user = await installed();
    const other = await publish(publisher, layout, "7.0.0", skillFiles("other", ["a"]));
    expect((await user.json(["verify", other.reference])).exit).toBe(3);
    await user.ok(["verify", second.reference]);
  });

  test("a hook that the next version drops goes", async () => {
    const user = await installed({}, "claude");
    await user.ok((await publish(publisher, layout, "3.0.0", skillFiles("kit", ["kit-review"]))).pull);
    expect(Object.keys(snapshot(user.at(".claude"))).sort()).toEqual([
      "skills",
      "skills/kit-review",
      "skills/kit-review/SKILL.md",
    ]);
  });

  test("a config with merge-conflict markers is refused and left alone", async () => {
    const user = newUser();
    writeTree(user.project, { ".mcp.json": '{\n<<<<<<< ours\n"a": 1\n=======\n"a": 2\n>>>>>>> theirs\n}\n' });
    const before = snapshot(user.project);
    const { exit, error } = await user.json([...first.pull, "--harness", "claude"]);
    expect([exit, error.message]).toEqual([5, expect.stringMatching(/\.mcp\.json:2.*merge/)]);
    expect(snapshot(user.project)).toEqual(before);
  });

  test("--dry-run lists the changes and makes none", async () => {
    const user = newUser();
    const { changes } = await user.ok([...first.pull, "--harness", "codex", "--dry-run"]);
    expect(changes).toContainEqual({ path: join(user.project, SKILL), action: "add" });
    expect([readdirSync(user.project), readdirSync(user.home)]).toEqual([[".git"], []]);
  });

  test("installing for one harness never removes another's, and detection finds the rest", async () => {
    const user = await installed({}, "claude");
    await user.ok(["pull", "--harness", "codex"]);
    writeTree(user.home, { ".gemini/settings.json": "{}" });
    await user.ok(["pull"], { env: { GEMINI_CLI: "1" } });
    expect((await user.ok(["verify"])).harnesses).toEqual(expect.arrayContaining(["claude", "codex", "gemini"]));
  });

  test("a project can move, and is found from a subfolder", async () => {
    const user = await installed({ "src/deep/a.txt": "" });
    const moved = `${user.project}-moved`;
    renameSync(user.project, moved);
    try {
      await user.ok(["verify"], { cwd: join(moved, "src/deep") });
    } finally {
      renameSync(moved, user.project);
    }
  });

  test("--global installs into the home and a moved harness home, and leaves the project alone", async () => {
    const user = newUser({ CODEX_HOME: scratch() });
    await user.ok([...first.pull, "--global", "--harness", "claude,codex"]);
    await user.ok(["verify", "--global"]);
    expect(existsSync(join(user.home, ".claude/skills/kit-review/SKILL.md"))).toBe(true);
    expect(readFileSync(join(user.env.CODEX_HOME, "config.toml"), "utf8")).toContain("kit-docs");
    expect(readdirSync(user.project)).toEqual([".git"]);
    await user.ok(["remove", "kit", "--global"]);
    expect([readdirSync(user.home), readdirSync(user.env.CODEX_HOME)]).toEqual([["skilloci"], []]);
  });
});

describe("packing", () => {
  test("gives one digest from any folder, clock, umask and locale", async () => {
    const copy = join(scratch(), "Ärger");
    cpSync(example, copy, { recursive: true });
    for (const path of readdirSync(copy, { recursive: true })) {
      utimesSync(join(copy, path), 1e9, 1e9);
      chmodSync(join(copy, path), statSync(join(copy, path)).mode & 0o700);
    }
    const clock = "Date=class extends Date{constructor(...a){super(...(a.length?a:[2e12]))};static now(){return 2e12}}";
    const [here, there] = [join(scratch(), "a.tar"), join(scratch(), "b.tar")];
    // On Node both times: the binary has a zlib of its own.
    await execute(process.execPath, [cli, "pack", example, "--output", here], { env: publisher.env });
    const env = { ...publisher.env, LC_ALL: "tr_TR.UTF-8", TZ: "Asia/Kathmandu" };
    await execute(
      "sh",
      [
        "-c",
        'umask 077; exec "$@"',
        "sh",
        process.execPath,
        "--import",
        `data:text/javascript,${encodeURIComponent(clock)}`,
        cli,
        "pack",
        "--output",
        there,
      ],
      { cwd: copy, env },
    );
    expect(sha256(readFileSync(there))).toBe(sha256(readFileSync(here)));
  });

  test("an archive can be pulled unsigned on purpose, and every verify says so", async () => {
    const user = newUser();
    await user.ok(["pack", example, "--output", "kit.tar"]);
    expect((await user.json(["pack", example, "--output", "kit.tar"])).exit).toBe(5);
    expect((await user.json(["pull", "oci-archive:kit.tar", "--harness", "codex"])).exit).toBe(3);
    await user.ok(["pull", "oci-archive:kit.tar", "--harness", "codex", "--allow-unsigned"]);
    expect((await user.run(["verify"])).stdout).toContain("UNSIGNED");
  });

  test("pushing the same source again changes nothing", async () => {
    const layout = newLayout();
    await publisher.ok(["push", `${layout}:1.0.0`, example]);
    const before = snapshot(layout.slice("oci:".length));
    expect((await publisher.ok(["push", `${layout}:1.0.0`, example])).changed).toBe(false);
    expect(snapshot(layout.slice("oci:".length))).toEqual(before);
  });
});
