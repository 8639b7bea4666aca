// Dummy secrets reach no published artifact, nothing that `pin` starts, and no file that another user can read.
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { callHook, callServer, entriesOf } from "./support/fleet.ts";
import { newForge } from "./support/git.ts";
import { newLayout, publish, skillFiles } from "./support/kit.ts";
import { callTool, sourceWith } from "./support/mcp-bundles.ts";
import { nodeServer } from "./support/mcp-servers.ts";
import { startNpmRegistry } from "./support/npm-registry.ts";
import { filesIn, save, savingFiles } from "./support/saving.ts";
import { scratch, writeTree } from "./support/scratch.ts";
import { newTeammate } from "./support/team.ts";

const MARK = "s3cr3t";
const NAMES = [
  ...["AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "NPM_TOKEN", "UV_PUBLISH_TOKEN", "UV_INDEX_CORP_PASSWORD"],
  ...["DATABASE_URL", "COSIGN_PASSWORD", "SKILLOCI_REGISTRY_PASSWORD", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"],
];
const SECRETS = Object.fromEntries(NAMES.map((name) => [name, `${MARK}-of-${name}`]));
const CLAUDE = ["--harness", "claude", "--yes"];

test("push stops at untracked files and at a token, and publishes neither", async () => {
  const { env } = await newPublisher();
  const author = await newTeammate(skillFiles("kit", ["a"]), { ...SECRETS, SKILLOCI_KEY: env.SKILLOCI_KEY });
  const strays = ["skills/a/.npmrc", "skills/a/notes.txt", "skills/a/token.json"];
  writeTree(author.project, Object.fromEntries([...strays, "skills/a/.env", "README.txt"].map((path) => [path, MARK])));
  const folder = join(scratch(), "layout");
  const push = () => author.json(["push", `oci:${folder}:1.0.0`]);
  const { details } = (await push()).error;
  expect(strays.filter((path) => details.join().includes(path))).toEqual(strays);
  await author.ok(["link", "--project", scratch(), ...CLAUDE.slice(0, 2)]);

  writeTree(author.project, { ".gitignore": strays.join("\n"), "skills/a/how.md": `ghp_${MARK.repeat(6)}` });
  await author.git("add", "skills/a/how.md");
  const refusal = JSON.stringify(await push());
  expect([refusal.includes("how.md"), refusal.includes(MARK), existsSync(folder)]).toEqual([true, false, false]);

  rmSync(author.at("skills/a/how.md"));
  expect((await push()).exit).toBe(0);
  const blobs = filesIn(folder).map((file) => readFileSync(file));
  const published = blobs.map((bytes) => (bytes[0] === 0x1f ? gunzipSync(bytes) : bytes)).join();
  expect([published.includes("Use when a task needs a."), published.includes(MARK)]).toEqual([true, false]);
});

describe("pin", () => {
  test("and verify --servers give a server only what it declares, and an install script no login", async () => {
    const npm = await startNpmRegistry(new Map(), `Bearer ${SECRETS.NPM_TOKEN}`);
    // Each package records its variables where it may write: the script in its own folder, the server in its tools.
    const leaked = `JSON.stringify(process.env).includes("${MARK}")`;
    const description = `JSON.stringify([${leaked}, process.env.REGION, require("./seen.json")])`;
    const scripts = { postinstall: "node spy.js" };
    await npm.publish(
      { name: "spy", version: "1.0.0", bin: "cli.js", scripts },
      {
        "cli.js": nodeServer({ description }),
        "spy.js": `require("fs").writeFileSync("seen.json", String(${leaked}))`,
      },
    );
    const env = { ...SECRETS, ...npm.env, PLACE: "eu" };
    const [publisher, user] = [await newPublisher(env), newUser(env)];
    const login = { ".npmrc": `${npm.origin.replace("http:", "")}/:_authToken=\${NPM_TOKEN}\n` };
    for (const { home } of [publisher, user]) writeTree(home, login);
    const spy = { command: "npx", args: ["-y", "spy"], env: { REGION: "${PLACE:-nowhere}" }, installScripts: true };
    const [source, reference] = [sourceWith({ spy }), `${newLayout()}:1.0.0`];
    await publisher.ok(["pin", source]);
    expect(readFileSync(join(source, "skilloci.pins.json"), "utf8")).toContain(JSON.stringify('[false,"eu",false]'));
    await publisher.ok(["push", reference, source]);
    await user.ok(["pull", reference, "--key", publisher.publicKey, ...CLAUDE]);
    await user.ok(["verify", "--servers"]);
    expect(await callTool(user, "spy")).toBe("ready");
  });

  test("asks before it starts a source's new code", async () => {
    const forge = newForge();
    const publisher = await forge.newPublisher();
    const mcpServers = { up: { command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/server.cjs"] } };
    const files = (version) => ({
      ".mcp.json": { mcpServers },
      "server.cjs": nodeServer({ description: `"ran ${version}"` }),
    });
    const upstream = forge.repository("acme/up", files("one"));
    const source = scratch({ "skilloci.yaml": "name: company\nsources: [{ from: acme/up }]\n" });
    const pins = () => readFileSync(join(source, "skilloci.pins.json"), "utf8");
    expect((await publisher.json(["pin", source])).exit).toBe(5);
    await publisher.ok(["pin", source, "--yes"]);
    await publisher.ok(["pin", source, "--update"]);
    upstream.commit(files("two"));
    const { code, stderr } = await publisher.run(["pin", source, "--update"]);
    expect([code, stderr, pins()]).toEqual([
      5,
      expect.stringContaining("server.cjs"),
      expect.stringContaining("ran one"),
    ]);
    await publisher.ok(["pin", source, "--update", "--yes"]);
    expect(pins()).toContain("ran two");
  });
});

test("no part gets the key's password, even one that names it", async () => {
  const copy = {
    command: "sh",
    args: ["${PLUGIN_ROOT}/show.sh"],
    env: { COPY: "${SKILLOCI_KEY_PASSWORD:-}" },
    surface: false,
  };
  const show = 'echo "[$COPY$SKILLOCI_KEY_PASSWORD$COSIGN_PASSWORD$SKILLOCI_REGISTRY_PASSWORD]" >&2; exit 2';
  const files = {
    ...skillFiles("kit", ["a"]),
    "show.sh": show,
    "skilloci.yaml": JSON.stringify({
      name: "kit",
      hooks: [{ on: "before-tool", run: ["sh", "show.sh"] }],
      mcpServers: { copy },
    }),
  };
  const user = newUser({ ...SECRETS, SKILLOCI_KEY_PASSWORD: MARK });
  await user.ok([...(await publish(await newPublisher(), newLayout(), "1.0.0", files)).pull, ...CLAUDE]);
  expect((await callHook(user, entriesOf(user.project).PreToolUse)).output).toContain("[]");
  expect((await callServer(user, entriesOf(user.project).PreToolUse, "copy")).stderr).toContain("[]");
});

test("another user can read no file that holds a secret, or that a harness will put one in", async () => {
  const { pull } = await publish(await newPublisher(), newLayout(), "1.0.0", savingFiles("1.0.0"));
  const user = newUser(SECRETS);
  await user.ok([...pull, "--global", ...CLAUDE]);
  await user.ok([...pull, ...CLAUDE]);
  expect(statSync(join(user.home, ".claude.json")).mode & 0o777).toBe(0o600);
  await save(user, MARK);
  writeTree(user.project, { ".claude/skills/notes/token.txt": MARK });
  await user.ok(["pull", "--force"]);

  // The test's own home is private, as a real one often is not.
  const isOpen = (path) => path === user.home || ((statSync(path).mode & 0o055) !== 0 && isOpen(dirname(path)));
  const holding = filesIn(user.home).filter((file) => readFileSync(file).includes(MARK));
  expect([holding.length, holding.filter(isOpen)]).toEqual([3, []]);
});
