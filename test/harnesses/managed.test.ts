// The real CLIs under managed settings: what `doctor` says of each setting, and the exported entry.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { newPublisher } from "../support/cli.ts";
import { publish } from "../support/kit.ts";
import { guardFiles, newMachine } from "../support/managed.ts";
import { scratch } from "../support/scratch.ts";
import { DRIVERS } from "./support/drivers/index.ts";
import { among, mergeConfig, startHarness, stdioServerScript } from "./support/index.ts";

const CLAUDE = "claude-code/managed-settings.json";
const CODEX = "codex/requirements.toml";
const GEMINI = "gemini-cli/settings.json";
const PARTS = ["guard", "skill", "server"];
const marketplaces = (...more) => ({ strictKnownMarketplaces: [{ source: "github", repo: "org/plugins" }, ...more] });

/** Each row: the settings, the one that `doctor` has to name, and what it stops. `real` is the server's own command. */
const SETTINGS = {
  claude: (real) => [
    [
      { [CLAUDE]: { allowManagedHooksOnly: true }, "claude-code/managed-mcp.json": { mcpServers: {} } },
      "allowManagedHooksOnly",
      ["guard", "server"],
    ],
    [
      { "claude-code/managed-settings.d/a.json": { disableAllHooks: true, strictPluginOnlyCustomization: ["skills"] } },
      "disableAllHooks",
      ["guard", "skill"],
    ],
    [{ [CLAUDE]: { strictPluginOnlyCustomization: true } }, "strictPluginOnlyCustomization", PARTS],
    [{ [CLAUDE]: { deniedMcpServers: [{ serverCommand: real }] } }, "deniedMcpServers", ["server"]],
    [{ [CLAUDE]: { allowedMcpServers: [{ serverCommand: real }] } }, "allowedMcpServers", ["server"]],
    [{ [CLAUDE]: { allowedMcpServers: [{ serverName: "docs" }] } }, "", []],
  ],
  "claude plugin": () => [
    [
      { [CLAUDE]: { blockedMarketplaces: [{ source: "pathPattern", pathPattern: "skilloci" }] } },
      "blockedMarketplaces",
      ["skill", "server"],
    ],
    [{ [CLAUDE]: { allowedMcpServers: [{ serverName: "docs" }] } }, "allowedMcpServers", ["server"]],
    [{ [CLAUDE]: marketplaces() }, "strictKnownMarketplaces", ["skill", "server"]],
    [
      {
        [CLAUDE]: {
          ...marketplaces({ source: "pathPattern", pathPattern: "/\\.agents/skilloci/" }),
          strictPluginOnlyCustomization: true,
        },
      },
      "strictPluginOnlyCustomization",
      ["guard"],
    ],
  ],
  codex: (real) => [
    [{ [CODEX]: '[mcp_servers.docs]\nidentity = { command = "skilloci" }\n' }, "", []],
    [{ [CODEX]: "allow_managed_hooks_only = true\n" }, "allow_managed_hooks_only", ["guard"]],
    [
      { [CODEX]: `features.hooks = false\n[mcp_servers.docs]\nidentity = { command = "${real[0]}" }\n` },
      "mcp_servers",
      ["guard", "server"],
    ],
  ],
  gemini: () => [
    [{ [GEMINI]: { mcp: { allowed: ["docs"] } } }, "", []],
    [
      { [GEMINI]: { hooksConfig: { enabled: false }, skills: { enabled: false }, mcp: { excluded: ["docs"] } } },
      "hooksConfig",
      PARTS,
    ],
  ],
};

/** How a user turns hooks off. */
const USER_SWITCHES = {
  claude: [".claude/settings.json", { disableAllHooks: true }],
  codex: [".codex/config.toml", { features: { hooks: false } }],
  gemini: [".gemini/settings.json", { hooksConfig: { enabled: false } }],
};

/** One session in which the model runs a command. Gives all that the model was sent. */
async function session({ id, model }, machine, command, cwd) {
  model.nextCall = command;
  const output = await machine.run([id, ...DRIVERS[id].ask("Run the command.")], { cwd });
  const requests = model.requests.splice(0).filter(({ tools }) => tools.length > 0);
  expect(requests.length, JSON.stringify(output)).toBeGreaterThan(1);
  return requests.map(({ text }) => text).join();
}

const forms = Object.keys(SETTINGS).filter((form) => among(form.split(" ")[0]).length > 0);

it.each(forms)(
  "doctor agrees with %s on each managed setting",
  async (form) => {
    const [harness, publisher] = await Promise.all([startHarness(form.split(" ")[0]), newPublisher()]);
    const log = join(scratch({ log: "" }), "log");
    const real = ["node", join(scratch({ "server.mjs": stdioServerScript(log) }), "server.mjs")];
    const files = guardFiles("kit", "forbidden", { mcpServers: { docs: { command: real[0], args: real.slice(1) } } });
    if (form.endsWith("plugin")) files[".claude-plugin/plugin.json"] = '{ "name": "kit" }';
    const reference = `oci:${scratch()}:1.0.0`;
    await publisher.ok(["push", reference, scratch(files), "--allow-unpinned"]);
    await harness.approve();
    await harness.skilloci.ok(["pull", reference, "--key", publisher.publicKey, "--harness", harness.id]);
    await harness.approve();

    for (const [settings, setting, expected] of SETTINGS[form](real)) {
      const machine = newMachine(harness, settings);
      const marker = join(scratch(), "forbidden");
      writeFileSync(log, "");
      // With no hook to wait for, the session may be over before the server has connected.
      harness.model.holdUntil = () => expected.includes("server") || readFileSync(log, "utf8") !== "";
      const sent = await session(harness, machine, `touch ${marker}`);
      const isOff = {
        guard: existsSync(marker),
        // Codex lists skills by name alone.
        skill: !sent.includes(form === "codex" ? "kit-skill" : "needs kit-skill"),
        server: readFileSync(log, "utf8") === "",
      };
      const { checks } = await machine.json(["doctor"]);
      const said = checks
        .filter(({ message }) => message.includes(" stops "))
        .map(({ message }) => message)
        .join("\n");
      const inForce = checks.some(({ kind, status }) => kind === "guard" && status === "ok");
      const isNamed = { guard: !inForce, skill: said.includes("skills"), server: said.includes("server:docs") };
      const stopped = [isOff, isNamed].map((all) => PARTS.filter((part) => all[part]));
      expect.soft(stopped, JSON.stringify(settings)).toEqual([expected, expected]);
      expect.soft(said).toContain(setting);
    }
  },
  600_000,
);

describe.each(among("claude", "codex", "gemini"))("with the exported files and managed hooks only, %s", (name) => {
  it("runs each release of a mandatory guard, and no bundle that the policy does not name", async () => {
    const [harness, company, stranger] = await Promise.all([startHarness(name), newPublisher(), newPublisher()]);
    const [repository, subfolder] = [`oci:${scratch()}/base`, join(harness.project, "src")];
    mkdirSync(subfolder);
    await harness.approve();
    const machine = newMachine(harness, { [CLAUDE]: { allowManagedHooksOnly: true } });
    await company.ok(["policy", "export", "--out", machine.root, "--harness", name]);
    if (name === "codex")
      machine.put({ [CODEX]: `allow_managed_hooks_only = true\n${readFileSync(join(machine.root, "etc", CODEX))}` });
    const rules = [{ prefix: "oci:", signers: [{ key: company.publicKey }] }];
    machine.put({ "skilloci/policy.json": { rules, install: [`${repository}:^1`] } });
    const digests = [];
    async function release(version, word) {
      digests.push((await publish(company, repository, version, guardFiles("base", word))).digest);
      expect((await machine.json(["enforce"])).installed).toMatchObject([{ version, changed: true }]);
    }
    async function attempt(word, cwd) {
      const marker = join(scratch(), word);
      const sent = await session(harness, machine, `touch ${marker}`, cwd);
      return { ran: existsSync(marker), refused: sent.includes("Refused-by-") };
    }
    // Gemini CLI has no setting for managed hooks only, so the user's entries are taken out instead.
    const dropOwnEntries = () => {
      for (const folder of name === "gemini" ? [harness.home, harness.project] : []) dropHooks(folder);
    };

    await release("1.0.0", "first");
    const { checks } = await machine.json(["doctor", "--global"]);
    expect(checks.filter(({ kind }) => kind === "guard" || kind === "approval")).toMatchObject([{ status: "ok" }]);
    dropOwnEntries();
    expect(await attempt("first")).toEqual({ ran: false, refused: true });
    await release("1.1.0", "second");
    mergeConfig(harness.home, ...USER_SWITCHES[name]);
    dropOwnEntries();
    expect(await attempt("second", subfolder)).toEqual({ ran: false, refused: true });

    const other = await publish(stranger, `oci:${scratch()}/other`, "1.0.0", guardFiles("other", "first"));
    await harness.skilloci.ok(["pull", other.reference, "--key", stranger.publicKey, "--harness", name]);
    dropOwnEntries();
    expect(await attempt("first")).toEqual({ ran: true, refused: false });

    if (name !== "claude") return;
    machine.put({ "skilloci/policy.json": { rules, install: [`${repository}:^1`], revoked: { digests } } });
    expect((await machine.json(["enforce"])).exit).toBe(4);
    expect((await attempt("harmless")).ran).toBe(false);
  }, 600_000);
});

function dropHooks(folder) {
  const file = join(folder, ".gemini/settings.json");
  if (existsSync(file))
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), hooks: undefined }));
}
