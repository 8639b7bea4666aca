// No variable holds the token: it is set once with `config`, and the model calls a local and a remote server.
import { expect, it } from "vitest";
import { newPublisher } from "../support/cli.ts";
import { newLayout, publish } from "../support/kit.ts";
import { nodeServer } from "../support/mcp-servers.ts";
import { filesHolding, local, TOKEN } from "../support/settings.ts";
import { named, startScripted } from "./scripted.ts";
import { DRIVERS } from "./support/drivers/index.ts";
import { among, startMcpServer } from "./support/index.ts";
import { shellCall } from "./support/model.ts";

it.each(among("claude", "codex", "gemini", "opencode"))("%s calls servers that need a stored token", async (name) => {
  const [harness, remote] = [await startScripted(name), await startMcpServer()];
  const manifest = {
    name: "tracker",
    settings: { token: { secret: true, required: true } },
    mcpServers: {
      local: local({ GIVEN: "${settings.token}", PLAIN: "${PLAIN_KEY}" }),
      remote: { url: remote.url, headers: { Authorization: "Bearer ${settings.token}" } },
    },
  };
  // The token itself must not enter the harness's transcript, which is searched below.
  const report = `"lengths " + process.env.GIVEN.length + " " + process.env.PLAIN.length`;
  // Claude Code gets a plugin of its own kind, whose `userConfig` it must not ask for again.
  const userConfig = {
    token: { type: "string", title: "Token", description: "Yours", sensitive: true, required: true },
  };
  const plugin = JSON.stringify({ ...manifest, settings: undefined, userConfig }).replaceAll(
    "{settings.",
    "{user_config.",
  );
  const declaration =
    name === "claude" ? { ".claude-plugin/plugin.json": plugin } : { "skilloci.yaml": JSON.stringify(manifest) };
  const files = { "server.cjs": nodeServer({ report }), ...declaration };
  const { pull } = await publish(await newPublisher(), newLayout(), "1.0.0", files, "--allow-unpinned");
  await harness.skilloci.ok([...pull, "--harness", harness.id]);
  for (const key of ["token", "PLAIN_KEY"])
    await harness.skilloci.ok(["config", "tracker", key, "--stdin"], { input: TOKEN });
  await harness.approve();

  // Codex offers a server's tools under a namespace.
  const call =
    (server, tool) =>
    ({ tools }) =>
      name === "codex"
        ? { name: tool, namespace: `mcp__${server}`, input: {} }
        : { name: named(tools, new RegExp(`${server}_+${tool}$`))?.name ?? tool, input: {} };
  const { ask, useTools = ask } = DRIVERS[name];
  const allowed = name === "claude" ? ["--allowedTools", "mcp__plugin_tracker_local,mcp__plugin_tracker_remote"] : [];
  // A harness connects its servers in the background, so the model sleeps in the shell and tries again.
  const lengths = `lengths ${TOKEN.length} ${TOKEN.length}`;
  const isCalled = () => remote.requests.some(({ method }) => method === "tools/call");
  let turns = 0;
  const sent = await harness.session([...useTools("Use the tools."), ...allowed], (request) => {
    const hasLocal = request.text.includes(lengths);
    if ((hasLocal && isCalled()) || ++turns > 24) return undefined;
    if (turns % 3 === 0) return shellCall(request.tools, "sleep 2");
    return (hasLocal ? call("remote", "remote_ping") : call("local", "report"))(request);
  });
  expect(sent.includes(lengths), [...new Set(sent.match(/.*(report|tracker).*/g))].join("\n").slice(0, 3000)).toBe(
    true,
  );
  expect(remote.requests.find(({ method }) => method === "tools/call").headers.authorization).toBe(`Bearer ${TOKEN}`);
  expect(filesHolding(TOKEN, harness.home, harness.project, harness.env.TMPDIR)).toEqual([
    expect.stringContaining("skilloci/settings/"),
  ]);
});
