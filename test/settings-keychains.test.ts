import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { dockerConfig, newCredentialHelper } from "./support/credential-helper.ts";
import { newLayout, publish } from "./support/kit.ts";
import { entryOf } from "./support/mcp-bundles.ts";
import { execute, findProgram, missing } from "./support/programs.ts";
import { scratch, writeTree } from "./support/scratch.ts";
import { exchange, filesHolding, local, REPORTING_SERVER, TOKEN } from "./support/settings.ts";

let release;
beforeAll(async () => {
  const manifest = {
    name: "tracker",
    settings: { token: { secret: true, required: true } },
    mcpServers: { local: local({ GIVEN: "${settings.token}" }) },
  };
  const files = { "server.cjs": REPORTING_SERVER, "skilloci.yaml": JSON.stringify(manifest) };
  release = await publish(await newPublisher(), newLayout(), "1.0.0", files, "--allow-unpinned");
});

/** `env` is what `config` has and the harness lacks. `entries` lists what the keychain holds. */
async function expectKeptIn(user, program, env, place, entries) {
  const log = join(scratch(), "arguments");
  const bin = scratch();
  writeTree(bin, { [program]: `#!/bin/sh\necho "$@" >>${log}\nexec ${findProgram(program)} "$@"\n` });
  execFileSync("chmod", ["+x", join(bin, program)]);
  const options = { env: { ...env, PATH: bin + delimiter + user.env.PATH } };
  const config = (...args) => user.ok(["config", "tracker", "token", ...args], { ...options, input: TOKEN });
  await user.ok([...release.pull, "--harness", "claude"]);
  await config("an-earlier-token");
  expect((await config("--stdin")).settings).toMatchObject([{ source: "keychain", place }]);
  expect(await entries()).toHaveLength(1);

  const { replies } = await exchange(user, entryOf(user, "local"), [{ id: 1, method: "tools/call" }]);
  expect(JSON.parse(replies[1].result.content[0].text)).toEqual({ GIVEN: TOKEN });
  expect(filesHolding(TOKEN, user.home, user.project)).toEqual([]);
  expect(readFileSync(log, "utf8")).toMatch(/skilloci/);
  expect(readFileSync(log, "utf8")).not.toContain(TOKEN);
  await config("--unset");
  expect(await entries()).toEqual([]);
}

describe("a real keychain holds a secret", { timeout: 120_000 }, () => {
  test.skipIf(missing("pass", "gpg"))("pass", async () => {
    const user = newUser();
    const env = { HOME: user.home, GNUPGHOME: scratch(), PASSWORD_STORE_DIR: join(user.home, "passwords") };
    onTestFinished(() => execute("gpgconf", ["--kill", "gpg-agent"], { env }));
    const key = ["--batch", "--passphrase", "", "--quick-generate-key", "test@example.com", "future-default"];
    await execute("gpg", key, { env });
    await execute("pass", ["init", "test@example.com"], { env });
    const entries = () => filesHolding("", env.PASSWORD_STORE_DIR).filter((path) => path.endsWith(".gpg"));
    await expectKeptIn(user, "pass", env, "pass", entries);
  });

  test.skipIf(missing("secret-tool", "gnome-keyring-daemon", "dbus-daemon"))("GNOME Keyring", async () => {
    const user = newUser();
    const runtime = scratch();
    const address = `unix:path=${runtime}/bus`;
    const env = { HOME: user.home, XDG_RUNTIME_DIR: runtime, DBUS_SESSION_BUS_ADDRESS: address };
    const rules = '<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>';
    writeTree(runtime, {
      "bus.conf": `<busconfig><listen>${address}</listen><policy context="default">${rules}</policy></busconfig>`,
    });
    const bus = spawn(findProgram("dbus-daemon"), [`--config-file=${runtime}/bus.conf`, "--print-address"], { env });
    onTestFinished(() => bus.kill());
    await once(bus.stdout, "data");
    const keyring = execute("gnome-keyring-daemon", ["--foreground", "--unlock", "--components=secrets"], {
      env,
      input: "dummy",
    });
    onTestFinished(() => keyring.child.kill());
    const tool = (...args) => execute("secret-tool", args, { env, input: "x" });
    await vi.waitFor(
      async () => expect(await tool("store", "--label=x", "ready", "yes")).toMatchObject({ code: 0 }),
      30_000,
    );

    const accounts = new Set();
    const entries = async () => {
      const [file] = filesHolding('"account"', user.env.SKILLOCI_HOME);
      if (file) accounts.add(JSON.parse(readFileSync(file, "utf8")).values.TOKEN.keychain.account);
      const found = await Promise.all([...accounts].map((account) => tool("lookup", "skilloci", account)));
      return found.filter(({ stdout }) => stdout === TOKEN);
    };
    await expectKeptIn(user, "secret-tool", env, "the Secret Service", entries);
  });
});

test("Docker's credential helper holds a secret, and a broken one leaves it to the private file", async () => {
  const [user, helper] = [newUser(), newCredentialHelper()];
  const env = { DOCKER_CONFIG: dockerConfig({ credsStore: "vault" }), PATH: helper.PATH };
  const set = async () => (await user.ok(["config", "tracker", "token", TOKEN], { env })).settings[0].source;
  await user.ok([...release.pull, "--harness", "claude"]);
  expect([await set(), Object.values(helper.logins())]).toMatchObject(["keychain", [{ Secret: TOKEN }]]);
  writeTree(helper.bin, { "vault.json": JSON.stringify({ broken: "locked" }) });
  const { stderr } = await exchange(user, entryOf(user, "local"), []);
  expect([stderr, await set()]).toEqual([expect.stringContaining("Unlock it"), "file"]);
}, 60_000);
