import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { newUser } from "./support/cli.ts";
import { adopt } from "./support/fleet.ts";
import { lockedBy, newForge, textIn } from "./support/git.ts";
import { kitFiles, newLayout, publish, skillFiles } from "./support/kit.ts";
import { callTool, pinsText } from "./support/mcp-bundles.ts";
import { nodeServer } from "./support/mcp-servers.ts";
import { startNpmRegistry } from "./support/npm-registry.ts";
import { execute } from "./support/programs.ts";
import { scratch, skillText, writeTree } from "./support/scratch.ts";

const forge = newForge();
const npm = await startNpmRegistry();
const publisher = await forge.newPublisher(npm.env);
const manifest = (name, sources, more = {}) => ({ "skilloci.yaml": JSON.stringify({ name, sources, ...more }) });
const install = (user, reference) => user.ok(["pull", reference, "--key", publisher.publicKey, "--harness", "claude"]);

/** Its hook has the same path as every other's, and prints a file of its own plugin root. */
function plugin(name, skills) {
  const hooks = [{ type: "command", command: 'sh "${CLAUDE_PLUGIN_ROOT}/hooks/start.sh"' }];
  return {
    ".claude-plugin/plugin.json": { name, license: "MIT" },
    "hooks/hooks.json": { hooks: { SessionStart: [{ hooks }] } },
    "hooks/start.sh": 'cat "$CLAUDE_PLUGIN_ROOT/greeting.txt"\n',
    "greeting.txt": `from ${name}`,
    ...Object.fromEntries(skills.map((skill) => [`skills/${skill}/SKILL.md`, skillText(skill, `By ${name}.`)])),
  };
}

const within = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

async function greetings(user) {
  const file = ["settings.local.json", "settings.json"].find((name) => existsSync(join(user.project, ".claude", name)));
  const groups = JSON.parse(textIn(user, `.claude/${file}`)).hooks.SessionStart;
  const input = JSON.stringify({ hook_event_name: "SessionStart", source: "startup" });
  const outputs = groups
    .flatMap(({ hooks }) => hooks)
    .map(({ command }) => execute("sh", ["-c", command], { env: user.env, cwd: user.project, input }));
  return (await Promise.all(outputs)).flatMap(({ stdout }) => stdout.match(/from \w+/g) ?? []).sort();
}

describe("sources", () => {
  it("become one signed bundle, whose parts keep their root, licence and origin, with the upstreams gone", async () => {
    const lint = forge.repository("acme/lint", { ...plugin("lint", ["tidy"]), LICENSE: "Lint's terms." });
    const market = forge.repository("acme/market", {
      ".claude-plugin/marketplace.json": { name: "market", plugins: [{ name: "scan", source: "./plugins/scan" }] },
      LICENSE: "The market's terms.",
      ...within("plugins/scan", plugin("scan", ["scan", "unwanted"])),
    });
    const layout = newLayout();
    const base = await publish(
      publisher,
      layout,
      "1.0.0",
      skillFiles("base", ["review", "release"], "By base. Use base:review."),
    );
    const sources = [
      { from: "acme/lint" },
      { from: "github:acme/market#main", plugin: "scan", only: ["skill:scan", "hook:start"] },
      { from: `${layout}:^1`, key: "keys/base.pub" },
    ];
    const source = scratch({
      ...manifest("company", sources),
      "keys/base.pub": readFileSync(publisher.publicKey),
      "skills/review/SKILL.md": skillText("review", "Ours."),
    });
    const reference = `${newLayout()}:1.0.0`;
    expect((await publisher.json(["push", reference, source])).error.code).toBe("unpinned");
    expect((await publisher.json(["pin", source])).error.details).toEqual([
      expect.stringContaining("`exclude: [skill:review]`"),
    ]);
    writeTree(source, manifest("company", sources.with(2, { ...sources[2], exclude: "skill:review" })));
    await publisher.ok(["pin", source]);

    lint.commit({ "greeting.txt": "from later" });
    await publish(publisher, layout, "1.1.0", skillFiles("base", ["review", "release"], "Later."));
    const ci = await forge.newPublisher({ SKILLOCI_KEY: publisher.privateKey });
    await ci.ok(["push", reference, source]);
    expect((await publisher.ok(["push", reference, source])).changed).toBe(false);
    for (const folder of [lint.folder, market.folder, layout.slice("oci:".length)]) rmSync(folder, { recursive: true });

    const user = newUser();
    await install(user, reference);
    await user.ok(["verify"]);
    expect(readdirSync(join(user.project, ".claude/skills")).sort()).toEqual(["release", "review", "scan", "tidy"]);
    expect(textIn(user, ".claude/skills/review/SKILL.md")).toContain("Ours.");
    expect(textIn(user, ".claude/skills/release/SKILL.md")).toContain("By base. Use review.");
    expect(await greetings(user)).toEqual(["from lint", "from scan"]);
    const { origins, parts } = await user.ok(["inspect", reference]);
    expect(origins).toMatchObject({
      "sources/lint": { from: "github:acme/lint", commit: lint.first, license: "MIT" },
      "sources/base": { digest: base.digest, version: "1.0.0" },
    });
    expect(parts).toContainEqual(expect.objectContaining({ id: "skill:scan", origin: "sources/scan" }));
    const { files, skills } = await user.ok(["diff", scratch(skillFiles("company", ["other"])), reference]);
    const paths = [...files, ...skills.flatMap((skill) => skill.files)].map(({ path }) => path);
    expect(paths).toEqual(expect.arrayContaining(["sources/lint/LICENSE", "sources/scan/LICENSE"]));
    expect(paths.join()).not.toMatch(/unwanted|base\/skills\/review/);
  });

  it("stay pinned until `pin --update`, which shows what moved and what can newly run", async () => {
    const upstream = forge.repository("acme/moving", skillFiles("kit", ["a"]));
    const source = scratch(manifest("company", [{ from: "acme/moving" }]));
    expect((await publisher.json(["pin", source, "--check"])).exit).toBe(4);
    await publisher.ok(["pin", source]);
    const reference = `${newLayout()}:1.0.0`;
    await publisher.ok(["push", reference, source]);
    upstream.commit(kitFiles("2.0.0"));
    expect((await publisher.ok(["pin", source])).changes).toEqual([]);

    upstream.commit({ "skilloci.yaml": "{ name: kit, hooks: [{ on: stop, run: [node, hooks/guard.mjs] }] }" });
    const { stdout } = await publisher.run(["pin", source, "--update"]);
    expect(stdout).toContain(`github:acme/moving: ${upstream.first.slice(0, 12)} -> `);
    expect(stdout).toMatch(/Can newly run or reach out\n.*hook +stop/);
    expect(pinsText(source)).not.toContain(upstream.first);
    const compared = await publisher.ok(["diff", reference, source, "--key", publisher.publicKey]);
    expect(compared.capabilities.added.map(({ kind }) => kind)).toContain("hook");
    expect(compared.capabilities.added.map(({ kind }) => kind)).not.toContain("signer");
  });

  it("bring their servers' pins, and the publisher pins the servers that have none", async () => {
    const release = (name, version) =>
      npm.publish({ name, version, bin: "main.js" }, { "main.js": nodeServer({ report: `"${version}"` }) });
    const serving = (name) => manifest(name, [], { mcpServers: { [name]: { command: "npx", args: ["-y", name] } } });
    await Promise.all([release("fixed", "1.0.0"), release("loose", "1.0.0")]);
    const monorepo = scratch({
      ...within("fixed", serving("fixed")),
      ...within("loose", serving("loose")),
      ...within("team", manifest("team", [{ from: "../fixed" }, { from: "../loose" }])),
    });
    await publisher.ok(["pin", join(monorepo, "fixed")]);
    await release("fixed", "2.0.0");
    await publisher.ok(["pin", join(monorepo, "team"), "--update"]);
    expect(JSON.parse(pinsText(join(monorepo, "team"))).servers.map(({ name }) => name)).toEqual(["loose"]);
    const reference = `${newLayout()}:1.0.0`;
    await publisher.ok(["push", reference, join(monorepo, "team")]);
    const user = newUser(npm.env);
    await install(user, reference);
    expect(await callTool(user, "fixed")).toBe("1.0.0");
  });

  it("nest, are all recorded, and are composed for someone who installs from git", async () => {
    forge.repository("acme/inner", plugin("inner", ["deep"]));
    const middle = forge.repository("acme/middle", {
      ...within("kit", manifest("middle", [{ from: "acme/inner" }, { from: "../shared" }])),
      "shared/skills/common/SKILL.md": skillText("common"),
    });
    await publisher.ok(["pin", join(middle.folder, "kit")]);
    middle.commit({ "kit/skilloci.pins.json": pinsText(join(middle.folder, "kit")) });
    const user = forge.newUser();
    await user.ok(["pull", "acme/middle/kit", "--allow-unsigned", "--harness", "claude"]);
    expect(await greetings(user)).toEqual(["from inner"]);

    const source = scratch(manifest("outer", [{ from: "acme/middle/kit" }]));
    await publisher.ok(["pin", source]);
    const reference = `${newLayout()}:1.0.0`;
    await publisher.ok(["push", reference, source]);
    const { origins, contents } = await user.ok(["inspect", reference]);
    expect(contents.skills).toEqual(["common", "deep"]);
    const { digest } = origins["sources/middle/sources/inner"];
    const rules = [{ prefix: "*", signers: "any" }];
    const policy = join(
      scratch({ "policy.json": JSON.stringify({ rules, revoked: { digests: [digest] } }) }),
      "policy.json",
    );
    const refused = await newUser().json(["pull", reference, "--key", publisher.publicKey, "--policy", policy]);
    expect(refused.error).toMatchObject({ code: "policy-denied", message: expect.stringContaining("revoked") });
  });

  it("that are revoked make a git range pass over the versions built from them", async () => {
    forge.repository("acme/leaky", skillFiles("leaky", ["leak"]));
    const team = forge.repository("acme/ranged", skillFiles("ranged", ["ours"]));
    team.commit({}, { tag: "v1.0.0" });
    team.commit(manifest("ranged", [{ from: "acme/leaky" }]));
    const { sources } = await publisher.ok(["pin", team.folder]);
    team.commit({ "skilloci.pins.json": pinsText(team.folder) }, { tag: "v1.1.0" });
    const revoked = { digests: [sources[0].resolved.digest] };
    const policy = ["--policy", join(scratch({ "policy.json": JSON.stringify({ revoked }) }), "policy.json")];
    const pull = ["pull", "acme/ranged#^1", "--allow-unsigned", "--harness", "claude"];
    const [early, late] = [forge.newUser(), forge.newUser()];

    await early.ok(pull);
    expect(lockedBy(early).ranged.version).toBe("1.1.0");
    await early.ok(["update", "--yes", ...policy]);
    expect(lockedBy(early).ranged.version).toBe("1.0.0");

    expect((await late.run([...pull, ...policy])).stderr).toContain("passed over");
    expect(lockedBy(late).ranged.version).toBe("1.0.0");
    const available = async () => (await late.ok(["outdated"])).bundles[0]?.available;
    expect(await available()).toBe("1.1.0");
    adopt(late, { revoked });
    expect(await available()).toBeUndefined();
  });

  it("are linted and linked as part of the bundle", async () => {
    forge.repository("acme/linked", plugin("linked", ["theirs"]));
    const source = scratch({
      ...manifest("team", [{ from: "acme/linked" }], { router: "theirs" }),
      "skills/ours/SKILL.md": skillText("ours"),
    });
    const user = forge.newUser();
    await user.ok(["pin", source]);
    expect(await user.ok(["lint", source])).toMatchObject({ skills: ["ours", "theirs"], router: "theirs" });
    await user.ok(["link", source, "--harness", "claude"]);
    expect(textIn(user, ".claude/skills/theirs/SKILL.md")).toContain("By linked.");
    expect(await greetings(user)).toEqual(["from linked"]);
  });

  it("may lie inside the folder, and say when a chosen skill loses what it requires", async () => {
    const source = scratch({
      ...manifest("team", [{ from: "./shared", only: "skill:a" }]),
      ...within("shared", {
        ...skillFiles("shared", ["a", "b"]),
        ...manifest("shared", [], { requires: { a: { skills: ["b"] } } }),
      }),
    });
    const { skills, findings } = await publisher.ok(["lint", source]);
    expect(skills).toEqual(["a"]);
    expect(findings).toMatchObject([{ message: "the skill a requires skill:b, which was left out" }]);
  });

  it("are refused when they form a cycle, leave a fetched repository, or lack their signature", async () => {
    const messageOf = async (sources, files = {}) =>
      (await publisher.json(["pin", join(scratch({ ...within("a", manifest("a", sources)), ...files }), "a")])).error
        .message;
    expect(await messageOf([{ from: "../b" }], within("b", manifest("b", [{ from: "../a" }])))).toContain(
      "cycle: a -> b -> a",
    );
    forge.repository("acme/ping", manifest("ping", [{ from: "acme/pong" }]));
    forge.repository("acme/pong", manifest("pong", [{ from: "acme/ping" }]));
    expect(await messageOf([{ from: "acme/ping" }])).toContain("cycle: a -> ping -> pong -> ping");
    forge.repository("acme/nosy", manifest("nosy", [{ from: scratch(skillFiles("local", ["secret"])) }]));
    expect(await messageOf([{ from: "acme/nosy" }])).toContain("reaches outside github:acme/nosy");
    forge.repository("acme/small", skillFiles("small", ["a"]));
    expect(await messageOf([{ from: "acme/small", only: ["skill:b"] }])).toContain("has no part skill:b");

    const stranger = await forge.newPublisher();
    const { reference } = await publish(stranger, newLayout(), "1.0.0", skillFiles("base", ["a"]));
    expect(await messageOf([{ from: reference }])).toContain("names no signer");
    const source = scratch(manifest("a", [{ from: reference, key: publisher.publicKey }]));
    expect((await publisher.json(["pin", source])).exit).toBe(3);
  });
});
