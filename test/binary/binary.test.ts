import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { binary, cli, example, newPublisher, newUser } from "../support/cli.ts";
import { kitFiles, newLayout, publish } from "../support/kit.ts";
import { execute, findProgram } from "../support/programs.ts";
import { scratch, writeTree } from "../support/scratch.ts";

const onNode = ({ project, env }, args) => execute(process.execPath, [cli, ...args], { cwd: project, env });

let publisher;
beforeAll(async () => {
  publisher = await newPublisher();
});

/** A user whose PATH holds the binary and a shell, and no Node. */
function withoutNode() {
  const bin = scratch();
  symlinkSync(binary, join(bin, "skilloci"));
  symlinkSync(findProgram("sh"), join(bin, "sh"));
  return newUser({ PATH: bin });
}

function callGuard({ project, env }) {
  const { command } = JSON.parse(readFileSync(join(project, ".claude/settings.local.json"))).hooks.PreToolUse[0]
    .hooks[0];
  const input = JSON.stringify({ tool_name: "Bash", tool_input: { command: "ls" } });
  return execute("sh", ["-c", command], { cwd: project, env, input });
}

test("the working folder neither configures it nor makes it run code", async () => {
  const user = newUser({ SKILLOCI_CACHE: undefined });
  const trace = join(user.project, "ran");
  writeTree(user.project, {
    ".env": "SKILLOCI_CACHE=/from/dotenv\n",
    "bunfig.toml": 'preload = ["./preload.js"]\n',
    "preload.js": `require("node:fs").writeFileSync(${JSON.stringify(trace)}, "");`,
    "probe.js": "console.log(process.env.SKILLOCI_CACHE);",
  });
  expect((await user.ok(["cache"])).cache.path).toBe(join(user.home, ".cache/skilloci"));
  expect(existsSync(trace)).toBe(false);

  // The control: Bun itself does both.
  const options = { cwd: user.project, env: { HOME: user.home }, encoding: "utf8" };
  expect(execFileSync(findProgram("bun"), ["probe.js"], options)).toBe("/from/dotenv\n");
  expect(existsSync(trace)).toBe(true);
});

test("a pull that is killed while both threads write is finished by the next, and verify finds an edit in any folder", async () => {
  const names = Array.from({ length: 300 }, (_, index) => `skill-${index}`);
  const files = Object.fromEntries(
    names.map((name) => [
      `skills/${name}/SKILL.md`,
      `---\nname: ${name}\ndescription: Does a job.\n---\n${"text ".repeat(2000)}`,
    ]),
  );
  const { pull } = await publish(publisher, newLayout(), "1.0.0", { "skilloci.yaml": "name: kit\n", ...files });
  const args = [...pull, "--harness", "claude,codex"];
  const user = newUser();
  const skills = join(user.project, ".agents/skills");
  const isStaging = () => existsSync(skills) && readdirSync(skills).some((name) => name.startsWith(".skilloci-"));
  const child = spawn(binary, args, { cwd: user.project, env: user.env, stdio: "ignore" });
  for (const end = Date.now() + 60_000; !isStaging() && Date.now() < end; );
  child.kill("SIGKILL");
  expect(await once(child, "exit")).toEqual([null, "SIGKILL"]);

  await user.ok(args);
  expect(readdirSync(skills).sort()).toEqual(names.toSorted());
  await user.ok(["verify", "--strict"]);
  const edited = ["skill-0", "skill-99"].flatMap((name) =>
    [".agents", ".claude"].map((folder) => join(user.project, folder, "skills", name, "SKILL.md")),
  );
  for (const path of edited) appendFileSync(path, "Mine.");
  expect((await user.json(["verify"])).drift.map(({ path }) => resolve(user.project, path)).sort()).toEqual(
    edited.sort(),
  );
});

test("both builds give a source the same config digest", async () => {
  const configOf = (layout) => {
    const blob = ({ digest }) => JSON.parse(readFileSync(join(layout, "blobs", ...digest.split(":"))));
    const { manifests } = JSON.parse(readFileSync(join(layout, "index.json")));
    return blob(manifests.find(({ annotations }) => annotations?.["org.opencontainers.image.ref.name"] === "1.0.0"))
      .config.digest;
  };
  const [ours, nodes] = [scratch(), scratch()];
  await publisher.ok(["push", `oci:${ours}:1.0.0`, example]);
  expect((await onNode(publisher, ["push", `oci:${nodes}:1.0.0`, example])).code).toBe(0);
  expect(configOf(ours)).toBe(configOf(nodes));
});

test.each([[[]], [["--global"]]])("each build verifies what the other installed, with %j", async (scope) => {
  const pull = [
    "pull",
    `${newLayout()}:1.0.0`,
    "--key",
    publisher.publicKey,
    "--harness",
    "claude,codex,opencode",
    ...scope,
  ];
  await publisher.ok(["push", pull[1], example]);
  const [first, second] = [newUser(), newUser()];
  await first.ok(pull);
  expect(await onNode(first, ["verify", "--strict", "--servers", ...scope])).toMatchObject({ code: 0 });
  expect(await onNode(second, pull)).toMatchObject({ code: 0 });
  await second.ok(["verify", "--strict", "--servers", ...scope]);
  expect((await second.ok(["pull", ...scope])).changes).toEqual([]);
});

test("a shell hook runs on a machine that has no Node", async () => {
  const files = {
    ...kitFiles("1.0.0"),
    "skilloci.yaml": "name: kit\nhooks: [{ on: before-tool, tool: shell, run: [sh, hooks/guard.sh] }]",
    "hooks/guard.sh": "echo stopped >&2; exit 2\n",
  };
  const user = withoutNode();
  await user.ok([...(await publish(publisher, newLayout(), "1.0.0", files)).pull, "--harness", "claude"]);
  expect(Object.values(await callGuard(user)).join()).toContain("stopped");
});

test("a hook that needs node gets the user's, or an error that names it", async () => {
  const files = { ...kitFiles("1.0.0"), "hooks/guard.mjs": "console.error(process.execPath); process.exit(2);" };
  const pull = [...(await publish(publisher, newLayout(), "1.0.0", files)).pull, "--harness", "claude"];
  const [has, lacks] = [newUser(), withoutNode()];
  for (const user of [has, lacks]) await user.ok(pull);
  expect(Object.values(await callGuard(has)).join()).toContain(process.execPath);
  expect(Object.values(await callGuard(lacks)).join()).toMatch(/could not start.*node/);
  expect((await lacks.json(["doctor"])).checks).toContainEqual(
    expect.objectContaining({ status: "failed", message: expect.stringContaining("node") }),
  );
});
