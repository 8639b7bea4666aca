import { hash } from "node:crypto";
import { appendFileSync, existsSync, readdirSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { newPublisher } from "./support/cli.ts";
import { callTool, declare, gitRepository, pinsText, publish, sourceWith } from "./support/mcp-bundles.ts";
import { PYTHON_SERVER } from "./support/mcp-servers.ts";
import { execute, findProgram, missing } from "./support/programs.ts";
import { pythonProject, startPythonIndex } from "./support/python-index.ts";
import { scratch, writeTree } from "./support/scratch.ts";

const leaf = (version, text = version) => ({ name: "leaf", version, code: `VERSION = "${text}"\n` });
const server = (name, requires = ["leaf>=1"]) => ({
  name,
  version: "1.0",
  code: PYTHON_SERVER,
  requires,
  program: name,
});
const script = (...dependencies) =>
  `# /// script\n# requires-python = ">=3.8"\n# dependencies = ${JSON.stringify(dependencies)}\n# ///\nimport leaf\nprint(leaf.VERSION)\n`;

const PYTHON_313 = resolve(import.meta.dirname, "../.tools/python313/bin/python3.13");

describe.skipIf(missing("uv", "/usr/bin/python3.11", PYTHON_313))(
  "with Python 3.11 first on PATH, and 3.13 after it",
  () => {
    it("a package is pinned for the first that will do", async () => {
      const index = await startPythonIndex();
      index.publish(leaf("1.0"));
      index.publish({ name: "modern", version: "1.0", code: "", python: ">=3.13" });
      index.publish(server("old-mcp"));
      index.publish(server("new-mcp", ["leaf", "modern"]));
      const PATH = [dirname(findProgram("uv")), "/usr/bin", dirname(PYTHON_313)].join(delimiter);
      const publisher = await newPublisher({ ...index.env, PATH });
      const source = sourceWith({
        new: { command: "uvx", args: ["new-mcp"] },
        old: { command: "uvx", args: ["old-mcp"] },
      });
      await publisher.ok(["pin", source]);
      expect(JSON.parse(pinsText(source)).servers).toMatchObject([
        { code: { python: ">=3.13" }, surface: { lock: { tools: { entries: [{ name: "report" }] } } } },
        { code: { python: ">=3.11" } },
      ]);

      declare(source, { new: { command: "uvx", args: ["--python", "3.11", "new-mcp"] } });
      expect(await publisher.json(["pin", source])).toMatchObject({
        exit: 2,
        error: { hint: expect.stringContaining("--python") },
      });
    });
  },
);

describe.skipIf(missing("uv", "python3", "git"))("Python code", () => {
  let [index, publisher, source, newConsumer] = [];
  const mirror = () => startPythonIndex(new Map(index.releases));

  beforeAll(async () => {
    index = await startPythonIndex();
    index.publish(server("demo-mcp", ["leaf>=1", 'windows-only; sys_platform == "win32"']));
    index.publish({ name: "windows-only", version: "1.0", code: "" });
    index.publish(leaf("1.0"));
    publisher = await newPublisher(index.env);
    source = sourceWith(
      { demo: { command: "uvx", args: ["demo-mcp@latest", "--fast"] } },
      { "skills/notes/scripts/show.py": script("leaf") },
    );
    newConsumer = await publish(publisher, source);
    index.publish(leaf("1.1"));
  });

  it("is pinned for every platform, with no address of the index", () => {
    const { packages } = JSON.parse(pinsText(source)).servers[0].code;
    expect(packages.at(-1)).toMatchObject({ name: "windows-only", marker: "sys_platform == 'win32'" });
    expect(pinsText(source)).not.toContain(index.host);
  });

  it("runs the pinned versions from a mirror after a dependency moves on, and notices an edit", async () => {
    const [company, decoy] = [await mirror(), await startPythonIndex()];
    const user = newConsumer({ UV_PYTHON_DOWNLOADS: "never" });
    writeTree(user.home, { ".config/uv/uv.toml": `[[index]]\nurl = "${company.origin}/simple"\ndefault = true\n` });
    for (const folder of [user.project, user.home]) {
      writeTree(folder, { "uv.toml": `[[index]]\nurl = "${decoy.origin}/simple"\n` });
    }
    expect((await user.pull()).exit).toBe(0);
    company.stop();
    expect(decoy.requests).toEqual([]);
    expect(await callTool(user, "demo")).toBe("1.0 --fast");
    await user.ok(["verify", "--servers", "--strict"]);

    const store = join(user.env.SKILLOCI_HOME, "store/servers");
    const file = readdirSync(store, { recursive: true }).find((path) => path.endsWith("leaf.py"));
    appendFileSync(join(store, file), "VERSION = 'edited'\n");
    expect((await user.json(["verify"])).exit).toBe(4);
  });

  it("exits 3 when the index swaps a wheel", async () => {
    const company = await mirror();
    company.publish(leaf("1.0", "swapped"));
    expect(await newConsumer(company.env).pull()).toMatchObject({ exit: 3, error: { code: "digest-mismatch" } });
  });

  it.each(["UV_OVERRIDE", "UV_EXCLUDE", "UV_CONSTRAINT"])(
    "runs the pinned versions in spite of %s",
    async (variable) => {
      const newer = hash("sha256", index.releases.get("leaf-1.1-py3-none-any.whl").bytes);
      const folder = scratch({ "list.txt": variable === "UV_EXCLUDE" ? "leaf" : `leaf==1.1 --hash=sha256:${newer}` });
      const user = newConsumer({ ...index.env, [variable]: join(folder, "list.txt") });
      expect((await user.pull()).exit).toBe(0);
      expect(await callTool(user, "demo")).toBe("1.0 --fast");
    },
  );

  it.each(['override-dependencies = ["leaf==1.1"]', 'exclude-dependencies = ["leaf"]'])(
    "runs the pinned versions in spite of %s in the user's uv.toml",
    async (line) => {
      const user = newConsumer(index.env);
      writeTree(user.home, { ".config/uv/uv.toml": line });
      expect((await user.pull()).exit).toBe(0);
      expect(await callTool(user, "demo")).toBe("1.0 --fast");
    },
  );

  it("exits 6 when the index is down", async () => {
    const company = await mirror();
    company.stop();
    expect(await newConsumer(company.env).pull()).toMatchObject({ exit: 6, error: { code: "network" } });
  });

  it("builds a source distribution only when install scripts are declared", async () => {
    index.publishSource(server("unbuilt"));
    const demo = { command: "uvx", args: ["--with", "leaf==1.0", "--from", "unbuilt", "unbuilt"] };
    const unbuilt = sourceWith({ demo });
    expect((await publisher.json(["pin", unbuilt])).error.hint).toContain("installScripts");
    declare(unbuilt, { demo: { ...demo, installScripts: true } });
    expect((await publisher.ok(["pin", unbuilt])).servers[0].packages).toEqual(["leaf@1.0", "unbuilt@1.0"]);
  });

  it("stays at its commit when it comes from git", async () => {
    const repository = gitRepository();
    const commit = repository.commit(pythonProject(server("from-git")));
    const fromGit = sourceWith({ demo: { command: "uvx", args: ["--from", `${repository.url}@main`, "from-git"] } });
    const user = (await publish(publisher, fromGit))(index.env);
    repository.commit(pythonProject({ ...server("from-git"), code: "raise SystemExit" }));
    writeTree(user.home, { ".config/uv/uv.toml": 'override-dependencies = ["from-git==9"]' });
    expect(pinsText(fromGit)).toContain(commit);
    expect((await user.pull()).exit).toBe(0);
    expect(await callTool(user, "demo")).toBe("1.1");
  });

  it("gives a skill's inline script a lock that `uv run` honours once installed", async () => {
    const user = newConsumer(index.env);
    await user.pull();
    const installed = join(user.project, ".claude/skills/notes/scripts/show.py");
    expect(existsSync(`${installed}.lock`)).toBe(true);
    expect((await execute("uv", ["run", installed], { env: user.env, cwd: user.project })).stdout).toBe("1.0\n");
    await user.ok(["verify"]);

    await publisher.ok(["pin", source, "--check"]);
    writeTree(source, { "skills/notes/scripts/show.py": script("leaf", "demo-mcp") });
    expect(await publisher.json(["pin", source, "--check"])).toMatchObject({
      exit: 4,
      changes: ["skills/notes/scripts/show.py: its lock is stale or missing"],
    });
  });
});
