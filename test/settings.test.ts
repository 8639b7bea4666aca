import { spawnSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { checkOut } from "./support/branches.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { lockedBy, textIn } from "./support/git.ts";
import { newLayout, publish } from "./support/kit.ts";
import { entryOf } from "./support/mcp-bundles.ts";
import { startRemoteServer } from "./support/mcp-servers.ts";
import { execute } from "./support/programs.ts";
import { RELEASES, runReleased } from "./support/released.ts";
import { scratch, skillText, writeTree } from "./support/scratch.ts";
import { exchange, filesHolding, local, REPORTING_SERVER, TOKEN } from "./support/settings.ts";
import { answerInTerminal } from "./support/terminal.ts";

const CALL = [{ id: 1, method: "tools/call", params: { name: "report" } }];
const LIST = [{ id: 1, method: "tools/list" }];
const SHELL = { GITHUB_TOKEN: "the-shells-own", API_KEY: "the-shells-own", CLAUDE_PLUGIN_OPTION_GITHUB_TOKEN: "other" };
const CURSOR = ["--harness", "cursor"];
const AWKWARD = `it's "a b" $(touch ran) *`;

let publisher;
let remote;
let repository;
let first;

function tracker(url, settings = {}) {
  return {
    "server.cjs": REPORTING_SERVER,
    "skills/notes/SKILL.md": skillText("notes", "Region: ${settings.region}. Token: ${settings.api_token}."),
    "skilloci.yaml": JSON.stringify({
      name: "tracker",
      settings: {
        region: { description: "Where the data lives", default: "eu" },
        api_token: { description: "Your tracker token", secret: true, required: true },
        ...settings,
      },
      mcpServers: {
        local: local({ GIVEN_TOKEN: "${settings.api_token}", GIVEN_REGION: "${settings.region}" }),
        plain: local({ GIVEN: "${PLAIN_KEY}" }),
        remote: { url, headers: { Authorization: "Bearer ${settings.api_token}" } },
        oauth: { url: "https://${settings.region}.tracker.example/mcp" },
      },
      hooks: [
        {
          on: "session-start",
          run: `printf '%s|' \${settings.region} 'in \${settings.region}' "$CLAUDE_PLUGIN_OPTION_API_TOKEN" >&2; exit 1`,
        },
      ],
    }),
  };
}

const PLUGIN = {
  "server.cjs": REPORTING_SERVER,
  ".claude-plugin/plugin.json": JSON.stringify({
    name: "kit",
    userConfig: {
      github_token: { type: "string", title: "Token", description: "A token", sensitive: true },
      path: { type: "directory", title: "Path", description: "A folder", default: "/srv/notes" },
    },
    mcpServers: { local: local({ GIVEN_TOKEN: "${user_config.github_token}", GIVEN_PATH: "${user_config.path}" }) },
  }),
};
const EXTENSION = {
  "server.cjs": REPORTING_SERVER,
  "gemini-extension.json": JSON.stringify({
    name: "kit",
    settings: [{ name: "API key", description: "Your key", envVar: "API_KEY", sensitive: true }],
    mcpServers: { local: { command: "node", args: ["${extensionPath}/server.cjs"] } },
  }),
};

beforeAll(async () => {
  [publisher, remote] = await Promise.all([newPublisher(), startRemoteServer({ tools: [{ name: "ping" }] }, TOKEN)]);
  repository = newLayout();
  first = await publish(publisher, repository, "1.0.0", tracker(remote.url), "--allow-unpinned");
});

async function userWith({ pull }, harness = CURSOR) {
  const user = newUser();
  return { ...user, pulled: await user.ok([...pull, ...harness]) };
}
const entry = (user, name) => JSON.parse(textIn(user, ".cursor/mcp.json")).mcpServers[name];
const start = (user, name, requests = CALL) => exchange(user, entry(user, name), requests, SHELL);
const given = async (user, name = "local") => {
  const { replies, stderr } = await start(user, name);
  return replies[1] ? JSON.parse(replies[1].result.content[0].text) : stderr;
};
const skillOf = (user) => readFileSync(filesHolding("Region:", user.project)[0], "utf8");

describe("settings", { timeout: 120_000 }, () => {
  test("a token that is set once reaches servers and hooks, and is in no other file or output", async () => {
    const user = await userWith(first, ["--harness", "cursor,claude"]);
    expect(user.pulled.next).toContain("tracker needs api_token. Run `skilloci config tracker api_token`.");
    for (const name of ["local", "remote"])
      expect(await given(user, name)).toContain(
        "needs api_token, which is not set. Run `skilloci config tracker api_token`",
      );
    const checks = async () => (await user.json(["doctor"])).checks.filter(({ kind }) => kind === "secret");
    expect(await checks()).toContainEqual(
      expect.objectContaining({ status: "failed", message: expect.stringContaining("api_token") }),
    );

    const outputs = [
      await user.ok(["config", "tracker", "api_token", "--stdin"], { input: `\uFEFF${TOKEN}\r\n` }),
      await user.ok(["config", "tracker", "PLAIN_KEY", TOKEN]),
      await user.ok(["config", "tracker"]),
      await user.run(["config", "tracker"]),
      await user.run(["config", "tracker", TOKEN]),
      await user.ok(["verify"]),
      await checks(),
    ];
    expect(outputs.at(-1).map(({ status }) => status)).toEqual(["ok", "ok", "ok"]);
    expect(await given(user)).toMatchObject({ GIVEN_TOKEN: TOKEN, GIVEN_REGION: "eu" });
    expect(await given(user, "plain")).toMatchObject({ GIVEN: TOKEN });
    expect((await start(user, "remote", LIST)).replies[1].result.tools).toEqual([{ name: "ping" }]);
    expect(entryOf(user, "remote").args).toContain("server");

    await user.ok(["config", "tracker", "region", AWKWARD]);
    const [{ command }] = JSON.parse(textIn(user, ".claude/settings.local.json")).hooks.SessionStart[0].hooks;
    const hook = await execute("sh", ["-c", command], { cwd: user.project, env: user.env, input: "{}" });
    expect(hook.stderr + hook.stdout.replaceAll('\\"', '"')).toContain(`${AWKWARD}|in ${AWKWARD}|${TOKEN}|`);

    outputs.push(await user.ok(["pull", "--force"]));
    expect(JSON.stringify(outputs)).not.toContain(TOKEN);
    const holders = filesHolding(TOKEN, user.project, user.home);
    expect(holders).toEqual([expect.stringMatching(/skilloci\/settings\/tracker_\w+\.json$/)]);
    expect(statSync(holders[0]).mode & 0o777).toBe(0o600);

    await user.ok(["config", "tracker", "api_token", "wrong-token"]);
    const { stdout, replies } = await start(user, "remote", []);
    expect(replies[0].error.message).toContain("refused the login (HTTP 403)");
    expect(stdout).not.toContain("wrong-token");
    await user.ok(["config", "tracker", "api_token", "two\nlines"]);
    expect(await given(user, "remote")).toContain("one line of plain text. Correct the value");
    await user.ok(["config", "tracker", "api_token", "--unset"]);
    expect(await given(user)).toContain("needs api_token");
  });

  test("a text and a direct server's URL take a value at the next pull, and config.yaml gives defaults", async () => {
    const user = await userWith(first);
    const installed = () => [skillOf(user).match(/Region: .*/)[0], entry(user, "oauth").url];
    expect(installed()).toEqual(["Region: eu. Token: SECRET.", "https://eu.tracker.example/mcp"]);
    const defaults = { settings: { tracker: { region: "ap", api_token: "everyone's" } } };
    writeTree(user.env.SKILLOCI_HOME, { "config.yaml": JSON.stringify(defaults) });
    expect(await given(user)).toContain("needs api_token");
    await user.ok(["config", "tracker", "api_token", "--command", "echo from-$((1+1))"]);
    expect(await given(user)).toMatchObject({ GIVEN_REGION: "ap", GIVEN_TOKEN: "from-2" });

    const { next } = await user.ok(["config", "tracker", "region", "us"]);
    expect(next).toEqual([expect.stringContaining("`skilloci pull`")]);
    expect(await given(user)).toMatchObject({ GIVEN_REGION: "us" });
    await user.ok(["pull", "--auto"]);
    expect(installed()).toEqual(["Region: us. Token: SECRET.", "https://us.tracker.example/mcp"]);
    await user.ok(["verify"]);

    await user.ok(["config", "tracker", "api_token", "--command", "echo not logged in >&2; exit 3"]);
    expect(await given(user)).toContain("Your command for api_token of tracker exited with 3: not logged in");
  });

  test("in a terminal, pull asks for what is required, and does not show it", async () => {
    const user = newUser();
    const { code, screen } = await answerInTerminal(
      user,
      [...first.pull, ...CURSOR],
      "api_token for tracker",
      `${TOKEN}\r`,
    );
    expect([code, screen.includes(TOKEN), screen.includes("region for")]).toEqual([0, false, false]);
    expect(await given(user)).toMatchObject({ GIVEN_TOKEN: TOKEN });
  });

  test("a secret goes to no other bundle, and to no new host or signer without a yes", async () => {
    const [user, stranger] = [await userWith(first), await newPublisher()];
    await user.ok(["config", "tracker", "api_token", TOKEN]);
    const lockEntry = async (release) => lockedBy(await userWith(release)).tracker;
    const elsewhere = "http://elsewhere.invalid/mcp";
    const moved = await publish(publisher, repository, "1.1.0", tracker(elsewhere), "--allow-unpinned");
    const forged = await publish(stranger, repository, "1.2.0", tracker(remote.url, { more: {} }), "--allow-unpinned");
    const namesake = await publish(publisher, newLayout(), "1.0.0", tracker(remote.url), "--allow-unpinned");

    for (const [release, line] of [
      [moved, "sent to elsewhere.invalid"],
      [forged, "would get the secrets"],
    ]) {
      checkOut(user, { tracker: await lockEntry(release) });
      const { exit, error } = await user.json(["pull"]);
      expect([exit, error.details.join("\n")]).toEqual([5, expect.stringContaining(line)]);
    }
    checkOut(user, { tracker: await lockEntry(namesake) });
    await user.ok(["pull"]);
    expect(await given(user)).toContain("needs api_token");
  });

  test.each([undefined, ...RELEASES])("a plugin's own settings work, as published by %s", async (release) => {
    async function published(files) {
      const reference = `${newLayout()}:1.0.0`;
      const args = ["push", reference, scratch(files), "--allow-unpinned"];
      await (release ? runReleased(release, publisher, args) : publisher.ok(args));
      return userWith({ pull: ["pull", reference, "--key", publisher.publicKey] });
    }
    const plugin = await published(PLUGIN);
    expect(await given(plugin)).toMatchObject({ GIVEN_TOKEN: "", GIVEN_PATH: "/srv/notes" });
    await plugin.ok(["config", "kit", "github_token", TOKEN]);
    expect(await given(plugin)).toMatchObject({ GIVEN_TOKEN: TOKEN });
    await plugin.ok(["verify", "--offline"]);

    const extension = await published(EXTENSION);
    expect(await given(extension)).toEqual({});
    await extension.ok(["config", "kit", "API_KEY", TOKEN]);
    expect(await given(extension)).toEqual({ API_KEY: TOKEN });
  });

  test("where the last release packed no manifest, a header still does not get the shell's variable", async () => {
    const reference = `${newLayout()}:1.0.0`;
    const mcpServers = {
      remote: { url: remote.url, headers: { Authorization: "Bearer ${user_config.github_token}" } },
    };
    const manifest = { ...JSON.parse(PLUGIN[".claude-plugin/plugin.json"]), mcpServers };
    const source = scratch({ ".claude-plugin/plugin.json": JSON.stringify(manifest) });
    await runReleased(RELEASES[1], publisher, ["push", reference, source, "--allow-unpinned"]);
    const user = newUser();
    await runReleased(RELEASES[1], user, ["pull", reference, "--key", publisher.publicKey, ...CURSOR]);
    await user.ok(["pull"]);
    expect(await given(user, "remote")).toContain("needs github_token");
    await user.ok(["config", "kit", "github_token", TOKEN]);
    expect((await start(user, "remote", LIST)).replies[1].result.tools).toHaveLength(1);
  });

  test("lint names a secret on a command line or in a text, and a setting that is not declared", async () => {
    const files = tracker(remote.url);
    const manifest = JSON.parse(files["skilloci.yaml"]);
    manifest.mcpServers.local.args.push("${settings.api_token}", "${settings.regoin}");
    const { findings } = await publisher.json([
      "lint",
      scratch({ ...files, "skilloci.yaml": JSON.stringify(manifest) }),
    ]);
    expect(findings.map(({ rule }) => rule)).toEqual(
      expect.arrayContaining(["secret-argument", "unknown-placeholder", "broken-reference"]),
    );
  });

  test("pin asks a server with the defaults, and a native plugin declares the settings", async () => {
    const source = scratch(PLUGIN);
    await publisher.ok(["pin", source]);
    const out = scratch();
    const files = { ...tracker(remote.url), "commands/go.md": "Go to ${user_config.region}." };
    const { packagings } = await publisher.ok(["generate", scratch(files), "--out", out]);
    const unfilled = (id) =>
      packagings
        .find((one) => one.id === id)
        .omissions[0].match(/\$\{\S+/g)
        .sort();
    expect(unfilled("claude")).toEqual(["${settings.api_token}", "${settings.region}"]);
    expect(unfilled("gemini")).toEqual([...unfilled("claude"), "${user_config.region}"]);
    const read = (path) => readFileSync(join(out, path), "utf8");
    expect(JSON.parse(read(".claude-plugin/plugin.json")).userConfig.api_token).toMatchObject({ sensitive: true });
    expect(filesHolding("Bearer ${user_config.api_token}", out)).toHaveLength(1);
    expect(read("gemini-extension.json")).toContain("Bearer ${TRACKER_API_TOKEN}");
    expect(readFileSync(join(source, "skilloci.pins.json"), "utf8")).toContain("report");
  });

  test.each([
    ["claude", "CLAUDE_PLUGIN_OPTION_API_TOKEN", "Region: ${user_config.region}."],
    ["gemini", "TRACKER_API_TOKEN", "Region: eu. Token: SECRET."],
  ])("a native plugin for %s gives its hooks and texts the settings", async (harness, variable, text) => {
    const [user, out] = [newUser(), join(scratch(), "plugin")];
    await user.ok([...first.pull, "--harness", harness, "--plugin-dir", out]);
    expect(readFileSync(join(out, "skills/notes/SKILL.md"), "utf8")).toContain(text);
    const { stderr } = spawnSync(process.execPath, [join(out, `.native/${harness}/launcher.mjs`), "0"], {
      env: { HOME: user.home, [variable]: AWKWARD },
      input: "{}",
    });
    expect(String(stderr)).toContain(`eu|in eu|${AWKWARD}|`);
  });

  test("a secret that an update no longer asks for is listed, and can be unset", async () => {
    const [layout, skill] = [newLayout(), { "skills/a/SKILL.md": skillText("a") }];
    const declaring = { ...skill, "skilloci.yaml": "name: kit\nsettings: { old-token: { secret: true } }\n" };
    const user = await userWith(await publish(publisher, layout, "1.0.0", declaring));
    await user.ok(["config", "kit", "old-token", TOKEN]);
    await user.ok((await publish(publisher, layout, "1.1.0", { ...skill, "skilloci.yaml": "name: kit" })).pull);
    const { stdout } = await user.run(["config", "kit"]);
    expect([stdout.includes("OLD_TOKEN"), stdout.includes(TOKEN)]).toEqual([true, false]);
    expect((await user.json(["config", "kit", "old-token", "new"])).exit).toBe(2);
    const holding = () => filesHolding(TOKEN, user.env.SKILLOCI_HOME);
    expect(holding()).toHaveLength(1);
    await user.ok(["config", "kit", "old-token", "--unset"]);
    expect([holding(), (await user.ok(["config", "kit"])).settings]).toEqual([[], []]);
  });

  test("a value that starts with a dash needs -- before it, and is not repeated", async () => {
    const { code, stderr } = await newUser().run(["config", "tracker", "api_token", `--${TOKEN}`]);
    expect([code, stderr.includes("Put -- before"), stderr.includes(TOKEN)]).toEqual([2, true, false]);
  });

  test("two sources of a composed bundle that use one name keep their values apart", async () => {
    const source = (name) => ({
      [`${name}/server.cjs`]: REPORTING_SERVER,
      [`${name}/skilloci.yaml`]: JSON.stringify({
        ...{ name, settings: { token: { secret: true } } },
        mcpServers: { [name]: local({ GIVEN: "${settings.token}" }) },
      }),
    });
    const files = {
      ...source("one"),
      ...source("two"),
      "skilloci.yaml": "name: both\nsources: [{ from: ./one }, { from: ./two }]\n",
    };
    const user = await userWith(await publish(publisher, newLayout(), "1.0.0", files, "--allow-unpinned"));
    await user.ok(["config", "both", "one.token", TOKEN]);
    expect([(await given(user, "one")).GIVEN, (await given(user, "two")).GIVEN]).toEqual([TOKEN, ""]);
  });
});
