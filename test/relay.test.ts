import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, it, onTestFinished } from "vitest";
import { CHANGING_SERVER, changingServer } from "./support/changing-server.ts";
import { newPublisher } from "./support/cli.ts";
import { entryOf, publish, sourceWith } from "./support/mcp-bundles.ts";
import { startRemoteServer } from "./support/mcp-servers.ts";
import { execute } from "./support/programs.ts";
import { RELEASES, runReleased } from "./support/released.ts";
import { scratch } from "./support/scratch.ts";

const FILES = { "server.cjs": CHANGING_SERVER };

async function connect(user, name, env = {}) {
  const { command, args } = entryOf(user, name);
  const client = new Client({ name: "test", version: "1" }, { capabilities: { sampling: {} } });
  const transport = new StdioClientTransport({
    command,
    args,
    cwd: user.project,
    env: { ...user.env, ...env },
    stderr: "pipe",
  });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return {
    names: async () => (await client.listTools()).tools.map((tool) => tool.name),
    call: async (name) => (await client.callTool({ name, arguments: {} })).content[0].text,
    stderr: () => String(transport.stderr.read()),
  };
}

it("withholds what changed, was added or is excluded, from a local and a remote server", async () => {
  const tool = (name) => ({ name, inputSchema: { type: "object" } });
  const remote = await startRemoteServer({ tools: ["a", "b", "drop"].map(tool) });
  const limit = { excludeTools: ["drop"] };
  const servers = { local: changingServer(), remote: { url: remote.url } };
  const declared = Object.fromEntries(Object.entries(servers).map(([name, one]) => [name, { ...one, ...limit }]));
  const source = sourceWith({}, { ...FILES, ".mcp.json": JSON.stringify({ mcpServers: declared }) });
  const user = (await publish(await newPublisher(), source))();
  await user.pull();

  const local = await connect(user, "local", { TEAM: "ops" });
  expect(await local.names()).toEqual(["change", "steady", "fickle", "ask"]);
  expect([await local.call("fickle"), await local.call("change")]).toEqual(["fickle", "fickle,change"]);
  expect(await local.names()).toEqual(["change", "steady", "ask"]);
  for (const name of ["fickle", "added", "drop"]) await expect(local.call(name)).rejects.toThrow("withholds");
  expect(await local.call("steady")).toBe("fickle,change,steady");
  expect(local.stderr()).toContain("may not offer the tool fickle, which differs from its signed record");

  const bridged = await connect(user, "remote");
  expect(await bridged.names()).toEqual(["a", "b"]);
  remote.offer.tools[1].description = "Changed.";
  expect(await bridged.names()).toEqual(["a"]);
  await expect(bridged.call("b")).rejects.toThrow("withholds");

  const { stdout } = await user.run(["doctor"]);
  for (const text of ["fickle, which differs", "added, which is not in", "drop, which its author", "tool b, which"])
    expect(stdout.replace(/\s+/g, " ")).toContain(text);
}, 120_000);

it("passes on all output and the exit code of a server that ends first", async () => {
  const script = 'process.stdout.write("x".repeat(1e6) + "\\nno end", () => process.exit(7))';
  const brief = { command: "node", args: ["-e", script], excludeTools: ["drop"] };
  const [publisher, place] = [await newPublisher(), `oci:${scratch()}:1.0.0`];
  await publisher.ok(["push", place, sourceWith({}, { ".mcp.json": JSON.stringify({ brief }) }), "--allow-unpinned"]);
  await publisher.ok(["pull", place, "--key", publisher.publicKey, "--harness", "claude", "--yes"]);
  const { command, args } = entryOf(publisher, "brief");
  const { code, stdout } = await execute(command, args, { cwd: publisher.project, env: publisher.env });
  expect([code, stdout.length, stdout.slice(-6)]).toEqual([7, 1e6 + 7, "no end"]);
}, 60_000);

it.each(RELEASES)("serves and verifies the tools that %s recorded", { timeout: 120_000 }, async (release) => {
  const [user, place] = [await newPublisher(), `oci:${scratch()}:1.0.0`];
  const source = sourceWith({ local: changingServer() }, FILES);
  await runReleased(release, user, ["pin", source]);
  await user.ok(["pin", source, "--check"]);
  await user.ok(["push", place, source]);
  await user.ok(["pull", place, "--key", user.publicKey, "--harness", "claude", "--yes"]);
  await user.ok(["verify", "--servers"]);
  const local = await connect(user, "local");
  expect(await local.names()).toEqual(["change", "steady", "fickle", "drop"]);
  expect(await local.call("steady")).toBe("steady");
});
