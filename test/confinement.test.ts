// What a hook and a server can reach, through the lines that `pull` writes. test/harnesses has the real harnesses.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { PROXIED_HOST } from "./support/certificates.ts";
import { command, newPublisher, newUser } from "./support/cli.ts";
import { attemptingSource, DUMMY, EXPECTED, furnish, handOver, NOBODY } from "./support/confinement.ts";
import { inContainer } from "./support/container.ts";
import { serve } from "./support/http.ts";
import { canOverlay } from "./support/managed.ts";
import { execute, missing } from "./support/programs.ts";
import { startProxy } from "./support/proxy.ts";
import { scratch, writeTree } from "./support/scratch.ts";

let publisher;
beforeAll(async () => {
  publisher = await newPublisher();
});

async function published(source, place = `oci:${scratch()}:1.0.0`) {
  await publisher.ok(["push", place, scratch(source), "--allow-unpinned"]);
  return [place, "--key", publisher.publicKey, "--harness", "claude"];
}

async function installed(source, env = {}) {
  const user = newUser(env);
  execFileSync("git", ["init", "--quiet"], { cwd: user.project, env: user.env });
  const pulled = await user.run(["pull", ...(await published(source)), "--yes"]);
  expect(pulled.code, pulled.stderr).toBe(0);
  const read = (path) => JSON.parse(readFileSync(join(user.project, path), "utf8"));
  const start = (command, args, { env, ...options } = {}) =>
    execute(command, args, { cwd: user.project, env: { ...user.env, ...env }, ...options });
  const line = (event) => read(".claude/settings.local.json").hooks[event][0].hooks[0].command;
  return {
    ...{ ...user, pulled, line, start },
    hook: (event, options) => start("/bin/sh", ["-c", line(event)], { input: '{"tool_name":"Bash"}', ...options }),
    serverWords: (name) => [read(".mcp.json").mcpServers[name].command, ...read(".mcp.json").mcpServers[name].args],
  };
}

const portOf = ({ server }) => server.address().port;

describe.skipIf(process.platform !== "linux")("as a user without root", () => {
  it.each(["undeclared", "declared"])("a part that is %s gets no more than its due", async (kind) => {
    const [declared, undeclared] = [portOf(await serve(() => ({}))), portOf(await serve(() => ({})))];
    const source = attemptingSource(kind === "declared" ? declared : undefined);
    const user = await installed(source, { DEPLOY_TOKEN: DUMMY, PLAIN_SETTING: "1" });
    expect(user.pulled.stdout).toContain("Confinement: sandbox");
    const { reports } = furnish(user, { declared, undeclared });
    const attempt = async () => {
      handOver(user.home, user.project, user.env.PATH.split(":")[0]);
      const [command, ...args] = user.serverWords("probe");
      const ends = [await user.hook("SessionStart", NOBODY), await user.start(command, args, NOBODY)];
      expect(
        ends.map(({ code }) => code),
        JSON.stringify(ends),
      ).toEqual([0, 0]);
      return reports();
    };
    expect(await attempt()).toEqual({ hook: EXPECTED[kind], server: EXPECTED[kind] });

    for (const part of ["hook:probe", "server:probe"]) await user.ok(["allow", part, "--unconfined"]);
    expect(await attempt()).toEqual({ hook: EXPECTED.unconfined, server: EXPECTED.unconfined });
  });
});

const LINUX = process.platform === "linux";
/** One required guard, which runs the shell line in the project's file `line`. */
const obedient = (more = {}) => ({
  "skilloci.yaml": JSON.stringify({
    name: "kit",
    hooks: [{ name: "guard", on: "before-tool", run: ["bash", "guard.sh"], required: true }],
    ...more,
  }),
  "guard.sh": 'eval "$(cat line)" >&2; exit 2 # $NAMED_TOKEN',
});
async function say(user, line, options) {
  writeTree(user.project, { line });
  return (await user.hook("PreToolUse", options)).stderr;
}

describe.skipIf(!LINUX)("a hook that declares nothing", () => {
  let user;
  beforeAll(async () => {
    user = await installed(obedient(), { NAMED_TOKEN: "named", OTHER_TOKEN: "other" });
  });

  it("can read from <(...), also nested", async () => {
    const line =
      "while read a; do while read b; do printf $a$b; done < <(seq 2); done < <(seq 2); paste <(echo x) <(echo y)";
    expect(await say(user, line)).toBe("11122122x\ty\n");
  });

  it("can open /dev/stdin, which is its input or what it is piped", async () => {
    const line = "grep -o '\"Bash\"' /dev/stdin; echo piped | cat /dev/stdin; grep -c Bash";
    expect(await say(user, line)).toBe('"Bash"\npiped\n1\n');
  });

  it.each([[[]], [["--unconfined"]]])("may repeat a large input, or leave it unread, after allow %j", async (grant) => {
    await user.ok(["allow", "hook:guard", ...grant]);
    onTestFinished(() => user.ok(["allow", "hook:guard", "--reset"]));
    const input = JSON.stringify({ tool_name: "Bash", tool_input: { command: "é".repeat(1e6) } });
    expect((await say(user, "cat", { input })).trim() === input).toBe(true);
    // The launcher has to end while this still holds the input open.
    const holder = "exec 7<&0; (while [ -e line ]; do sleep 0.1; done) <&7 >/dev/null 2>&1 & echo unread";
    expect(await say(user, holder, { input })).toBe("unread\n");
    rmSync(join(user.project, "line"));
  });

  it.skipIf(missing("python3"))("gets all of an input that comes slowly through a non-blocking pipe", async () => {
    writeTree(user.project, { line: "cat" });
    const unblock = "import os, sys; os.set_blocking(0, False); os.execv('/bin/sh', ['sh', '-c', sys.argv[1]])";
    const feed = `{ printf '{"tool_name":'; sleep 1; printf '"Bash"}'; } | python3 -c "$0" "$1"`;
    const { stderr } = await user.start("/bin/sh", ["-c", feed, unblock, user.line("PreToolUse")]);
    expect(stderr.trim()).toBe('{"tool_name":"Bash"}');
  });

  it("gets no setting that was meant for the launcher's engine", async () => {
    expect(await say(user, "env | grep -c ^BUN_")).toBe("0\n");
  });

  it("cannot read a login that appeared since its last call", async () => {
    const line = "cat ~/.npmrc ~/.netrc 2>/dev/null";
    writeTree(user.home, { ".npmrc": "fund=false\n" });
    expect(await say(user, line)).toBe("fund=false\n");
    writeTree(user.home, { ".npmrc": `_authToken=${DUMMY}\n` });
    expect(await say(user, line)).not.toContain(DUMMY);
    writeTree(user.home, { ".netrc": DUMMY });
    expect(await say(user, line)).not.toContain(DUMMY);
  });

  it.for([
    ["DOCKER_HOST", "unix://", (socket) => ["--write", socket]],
    ["SSH_AUTH_SOCK", "", () => ["--env", "SSH_AUTH_SOCK"]],
    ["DBUS_SESSION_BUS_ADDRESS", "unix:path=", (socket) => ["--write", socket]],
  ])("reaches the socket of %s only with a grant", async ([variable, scheme, grant], { skip }) => {
    skip(variable !== "DOCKER_HOST" && existsSync("/var/run/docker.sock"), "Docker's socket is closed in its place");
    const [socket, other] = [join(scratch(), "dummy"), join(scratch(), "other")];
    for (const path of [socket, other]) {
      const server = createServer((client) => client.end()).listen(path);
      onTestFinished(() => void server.close());
    }
    const script = `for (const path of process.argv.slice(1)) console.log(await new Promise((say) =>
      net.connect(path, () => say("open")).on("error", ({ code }) => say(code))))`;
    const line = `node -e '(async () => { ${script} })()' ${socket} ${other}; echo $XDG_RUNTIME_DIR`;
    const env = { [variable]: scheme + socket, XDG_RUNTIME_DIR: "/none" };
    expect(await say(user, line, { env })).toBe("EACCES\nopen\n/none\n");
    await user.ok(["allow", "hook:guard", ...grant(socket)]);
    expect(await say(user, line, { env })).toBe("open\nopen\n/none\n");
    await user.ok(["allow", "hook:guard", "--reset"]);
  });

  it("can leave a program in the background, which stays confined", async () => {
    await say(
      user,
      "setsid sh -c 'while [ ! -e go ]; do sleep 0.1; done; echo >~/.zshrc; touch late' >/dev/null 2>&1 &",
    );
    writeTree(user.project, { go: "" });
    await vi.waitFor(() => expect(existsSync(join(user.project, "late"))).toBe(true), 20_000);
    expect(existsSync(join(user.home, ".zshrc"))).toBe(false);
  });

  it("gets the secret that was shown, and more only after the line that doctor prints", async () => {
    expect(user.pulled.stdout).toContain("NAMED_TOKEN: given to hook guard");
    writeTree(user.home, { ".aws/config": "region\n" });
    const line = 'echo "$NAMED_TOKEN,$OTHER_TOKEN"; cat ~/.aws/config 2>/dev/null';
    expect(await say(user, line)).toMatch(/^skilloci: hook:guard of kit may not read .*\.aws\/config.*\nnamed,\n$/);
    const { checks } = await user.json(["doctor"]);
    const lines = checks.flatMap(({ fix = "" }) => /`skilloci (allow .*(aws|OTHER).*)`/.exec(fix)?.[1] ?? []);
    expect(lines).toEqual([`allow hook:guard --read ${user.home}/.aws/config`, "allow hook:guard --env OTHER_TOKEN"]);
    for (const one of lines) await user.ok(one.split(" "));
    expect(await say(user, line)).toBe("named,other\nregion\n");
    await user.ok(["allow", "hook:guard", "--reset"]);
    expect(await say(user, line)).not.toMatch(/other|region/);
  });
});

it.skipIf(!LINUX)("an author's linked server gets doctor's line, and that grant holds for `pin`", async () => {
  const user = newUser({ TRACKER_NAME: "tracker" });
  const server = `const tools = [{ name: process.env.TRACKER_NAME + fs.readFileSync(process.argv[1]), inputSchema: { type: "object" } }];
    readline.createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, params } = JSON.parse(line);
      const result = { ...params, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" }, tools };
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
    });`;
  writeTree(user.home, { notes: "_notes" });
  const source = scratch({
    "skilloci.yaml": JSON.stringify({
      name: "kit",
      settings: { region: { description: "Where", required: true } },
      mcpServers: { notes: { command: "node", args: ["-e", server, join(user.home, "notes")] } },
      access: { "server:notes": {} },
    }),
  });
  await user.ok(["link", source, "--harness", "claude"]);
  expect((await user.run(["pin", source])).code).not.toBe(0);
  const fixes = (await user.json(["doctor"])).checks.map(({ fix }) => fix).join("\n");
  expect(fixes).toContain("skilloci config kit region");
  expect(fixes).toContain(`skilloci allow server:notes --read ${user.home}/notes`);
  await user.ok(["allow", "server:notes", "--read", join(user.home, "notes"), "--env", "TRACKER_NAME"]);
  await user.ok(["pin", source]);
  expect(readFileSync(join(source, "skilloci.pins.json"), "utf8")).toContain("tracker_notes");
});

it.skipIf(!LINUX || missing("curl"))("`hosts` go through the company's proxy, and no other host does", async () => {
  const [site, company] = [await serve(() => ({ status: 204 })), await startProxy({ password: "p@ss" })];
  const proxy = `http://me:p%40ss@127.0.0.1:${portOf(company)}`;
  const access = { "hook:guard": { read: ".", hosts: [PROXIED_HOST] } };
  const user = await installed(obedient({ access }), { HTTP_PROXY: proxy });
  const get = (host, flag = "") => `curl -s ${flag} -o /dev/null -w '%{http_code} ' http://${host}:${portOf(site)}/;`;
  const said = await say(
    user,
    `${get(PROXIED_HOST)} ${get(PROXIED_HOST, "--proxytunnel")} ${get("other.test")} echo $HTTP_PROXY`,
  );
  expect(said).toMatch(/may not connect to other\.test:.*\n204 204 403 http:\/\/127/s);
  expect(said).not.toContain("p%40ss");
  expect(company.seen).toEqual(["GET", "CONNECT"].map((method) => `${method} ${PROXIED_HOST}:${portOf(site)}`));
});

it.skipIf(!LINUX || !canOverlay())("a machine without bash has the sandbox too", async () => {
  const user = await installed(obedient());
  // In a private mount namespace, a whiteout over bash's folder hides it.
  const hide = `mknod "$0/bash" c 0 0 && mount -t overlay overlay -o "lowerdir=$0:$1" "$1" && ! [ -e /bin/bash ] && shift && exec "$@"`;
  const words = ["-rm", "sh", "-c", hide, scratch(), dirname(realpathSync("/bin/bash")), ...command, "status"];
  rmSync(join(user.env.SKILLOCI_HOME, "store/sandbox"), { recursive: true });
  expect((await user.start("unshare", words)).stdout).toContain("Confinement: sandbox");
});

describe.skipIf(!LINUX || process.arch !== "x64" || missing("python3"))(
  "under Docker's default seccomp profile",
  () => {
    it("a server still connects, variables are still filtered, and a policy can forbid that", async () => {
      const port = portOf(await serve(() => ({ status: 204 })));
      const script = `fetch("http://127.0.0.1:${port}").then(({ status }) => console.log(status, Object.values(process.env).includes("${DUMMY}")))`;
      const mcpServers = { net: { command: "node", args: ["-e", script], surface: false } };
      const access = { "server:net": { hosts: `localhost:${port}` } };
      const user = await installed(obedient({ mcpServers, access }), { DEPLOY_TOKEN: DUMMY });
      const contained = (words, options) => user.start(...inContainer(words), options);
      expect(await contained(user.serverWords("net"))).toMatchObject({ code: 0, stdout: "204 false\n" });
      expect((await contained([...command, "doctor"])).stdout).toMatch(/variables only, since .* as in a container/);
      expect((await user.run(["status"])).stdout).toContain("Confinement: sandbox");

      const policy = (require) => ({
        "policy.yaml": JSON.stringify({ rules: [{ prefix: "oci:", signers: "any", require }] }),
      });
      writeTree(user.env.SKILLOCI_HOME, policy(["sandbox"]));
      writeTree(user.project, { line: "exit 0" });
      const refusal = { stderr: expect.stringContaining("The policy requires a sandbox") };
      const input = '{"tool_name":"Bash"}';
      expect(await contained(user.serverWords("net"))).toMatchObject({ code: 3, stdout: "", ...refusal });
      expect(await contained(["sh", "-c", user.line("PreToolUse")], { input })).toMatchObject({ code: 2, ...refusal });
      expect(await user.hook("PreToolUse")).toMatchObject({ code: 0 });
      expect((await user.json(["allow", "hook:guard", "--unconfined"])).exit).toBe(3);

      writeTree(user.env.SKILLOCI_HOME, policy(["access"]));
      expect((await user.json(["pull"])).error).toMatchObject({
        code: "policy-denied",
        details: expect.arrayContaining(["hook:guard"]),
      });
    });
  },
);
