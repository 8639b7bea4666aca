// No byte that the user or a server wrote is ever gone without a backup, whatever skilloci and git do in between.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { newPublisher } from "./support/cli.ts";
import { commitFiles, LOCKFILE, tryGit } from "./support/following.ts";
import { newLayout, publish } from "./support/kit.ts";
import { filesIn, save, savingFiles, textBelow } from "./support/saving.ts";
import { writeTree } from "./support/scratch.ts";
import { newTeammate } from "./support/team.ts";

const SEEDS = Array.from({ length: process.env.SKILLOCI_THOROUGH ? 20 : 3 }, (_, index) => index + 1);
const STEPS = 30;
const HARNESSES = ["--harness", "claude,codex,gemini", "--yes"];

const publisher = await newPublisher();
const layout = newLayout();
const hooks = [{ on: "after-tool", run: ["true"] }];
const releases = [];
for (const version of ["1.0.0", "1.1.0"])
  releases.push(await publish(publisher, layout, version, savingFiles(version, { hooks })));
await publisher.ok([...releases[1].pull, ...HARNESSES]);

const inJson = (text, mark) => JSON.stringify({ ...JSON.parse(text || "{}"), [mark]: true }, null, 2);
const asLine = (text, mark) => `${text}\n# ${mark}\n`;
const SHARED = {
  ".mcp.json": inJson,
  ".gemini/settings.json": inJson,
  ".codex/config.toml": asLine,
  "GEMINI.md": asLine,
};
const EDITABLE = {
  ...SHARED,
  ".geminiignore": asLine,
  ".claude/settings.local.json": inJson,
  ".claude/skills/notes/SKILL.md": asLine,
  ".agents/skills/notes/mine.md": asLine,
};

async function newWorld() {
  const user = await newTeammate();
  await user.git("branch", "bare");
  for (const [branch, files] of [
    ["configs", Object.fromEntries(Object.entries(SHARED).map(([path, add]) => [path, add("", "theirs")]))],
    ["locked", { [LOCKFILE]: readFileSync(join(publisher.project, LOCKFILE), "utf8") }],
  ]) {
    await user.git("switch", "--create", branch, "bare");
    await commitFiles(user, files);
  }
  await user.git("switch", "main");
  await user.ok([...releases[0].pull, ...HARNESSES]);

  const marks: string[] = [];
  const served: string[] = [];
  const newMark = () => marks[marks.push(`mark-${marks.length}-end`) - 1];
  const pick = (items, choice) => items[choice % items.length];
  const forced = (choice) => (choice % 3 === 0 ? ["--force"] : []);
  const edit = (choice) => {
    const [path, add] = pick(Object.entries(EDITABLE), choice);
    writeTree(user.project, { [path]: add(existsSync(user.at(path)) ? user.read(path) : "", newMark()) });
  };
  const serve = async () => {
    if (existsSync(user.at(".mcp.json")) && user.read(".mcp.json").includes('"memo"') && isInstalled())
      await save(user, served[served.push(newMark()) - 1]);
  };
  const isInstalled = () => {
    const [codeId] = /[a-f0-9]{64}/.exec(user.read(".mcp.json"));
    return existsSync(join(user.env.SKILLOCI_HOME, "store/code", codeId));
  };
  const skilloci = async (...args) => {
    const { exit, error } = await user.json(args);
    // It may refuse, but it must not crash.
    expect([0, 2, 5], JSON.stringify(error)).toContain(exit);
  };
  const steps = {
    ...{ edit, editMore: edit, serve, serveMore: serve },
    pull: (choice) => skilloci(...pick(releases, choice).pull, ...HARNESSES, ...forced(choice)),
    follow: (choice) => skilloci("pull", ...pick([["--auto"], ["--yes"], ["--yes", "--force"]], choice)),
    update: (choice) => skilloci("update", "--latest", "--yes", ...forced(choice)),
    remove: (choice) => skilloci("remove", "tools", ...forced(choice)),
    prune: (choice) => skilloci("cache", "prune", ...forced(choice)),
    commit: () => user.commit(),
    checkout: (choice) => tryGit(user, ["checkout", pick(["main", "bare", "configs", "locked"], choice)]),
    async merge(choice) {
      const { code } = await tryGit(user, ["merge", "--no-edit", pick(["configs", "locked", "main"], choice)]);
      if (code !== 0) await tryGit(user, ["merge", "--abort"]);
    },
  };
  async function lost() {
    const kept = textBelow(user.project) + textBelow(user.env.SKILLOCI_HOME) + (await user.git("log", "--all", "-p"));
    // The server writes each mark to two files, and one must not stand in for the other.
    const lostFrom = (name) => {
      const files = filesIn(user.env.SKILLOCI_HOME).filter((file) => file.endsWith(name));
      const text = files.map((file) => readFileSync(file, "utf8")).join();
      return served.filter((mark) => !text.includes(mark)).map((mark) => `${mark} in ${name}`);
    };
    return [...marks.filter((mark) => !kept.includes(mark)), ...["memory.json", "notes.txt"].flatMap(lostFrom)];
  }
  return { steps, marks, lost };
}

test.each(SEEDS)("nothing is lost in the sequence of seed %i", { timeout: 240_000 }, async (seed) => {
  const { steps, marks, lost } = await newWorld();
  const step = fc.noBias(fc.tuple(fc.constantFrom(...Object.keys(steps)), fc.nat(71)));
  const done = [];
  for (const [name, choice] of [
    ["serve", 0],
    ...fc.sample(step, { seed, numRuns: STEPS }),
    ["remove", 0],
    ["prune", 0],
  ]) {
    done.push(`${name} ${choice}`);
    await steps[name](choice);
    expect(await lost(), done.join(", ")).toEqual([]);
  }
  expect(marks.length).toBeGreaterThan(2);
});
