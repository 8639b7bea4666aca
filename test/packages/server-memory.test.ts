import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { newPublisher, newUser } from "../support/cli.ts";
import { callTool, publish, sourceWith } from "../support/mcp-bundles.ts";
import { PYTHON_SERVER } from "../support/mcp-servers.ts";
import { execute, missing } from "../support/programs.ts";
import { startPythonIndex } from "../support/python-index.ts";
import { scratch } from "../support/scratch.ts";

const WITHOUT_NETWORK = [resolve(import.meta.dirname, "../../scripts/isolate.sh")];

/** Runs where there is only loopback. The copy is repeated until the registry has started. */
const INSIDE = `
echo "{version: 0.1, http: {addr: '127.0.0.1:5000'}, storage: {filesystem: {rootdirectory: '$STORAGE'}}}" > "$STORAGE/config.yml"
docker-registry serve "$STORAGE/config.yml" >/dev/null 2>&1 &
trap "kill $!" EXIT
for try in $(seq 20); do skilloci copy "oci-archive:$FILE" 127.0.0.1:5000/inside/tools && break; sleep 0.2; done
skilloci pull 127.0.0.1:5000/inside/tools:1.0.0 --key "$KEY" --harness claude --yes
skilloci verify --servers
`;

/** The throwaway users reach npm's registry as this machine does. */
const npmEnv = {
  npm_config_userconfig: join(homedir(), ".npmrc"),
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) =>
      /^(npm_config_(registry|cafile)|node_extra_ca_certs|\w+_proxy)$/i.test(name),
    ),
  ),
};

describe.skipIf(missing("npm", "unshare", "ip"))("@modelcontextprotocol/server-memory", () => {
  it("is pinned from no version, pushed, pulled, and answers with the network off", { timeout: 300_000 }, async () => {
    const publisher = await newPublisher(npmEnv);
    const source = sourceWith({ memory: { command: "npx", args: ["-y", "@modelcontextprotocol/server-memory"] } });
    const user = (await publish(publisher, source))(npmEnv);
    expect((await user.pull()).exit).toBe(0);

    const call = (tool, input) => callTool(user, "memory", { tool, input, wrapper: WITHOUT_NETWORK });
    await call("create_entities", { entities: [{ name: "release", entityType: "task", observations: ["on Friday"] }] });
    await user.ok(["verify", "--servers"]);
    await user.ok(["pull"]);
    expect(await call("read_graph")).toContain("on Friday");
  });

  it.skipIf(missing("uv", "python3", "docker-registry"))(
    "crosses an air gap in one file, beside a Python server",
    { timeout: 1_200_000 },
    async () => {
      const index = await startPythonIndex();
      index.publish({ name: "leaf", version: "1.0", code: 'VERSION = "1.0"' });
      index.publish({ name: "demo-mcp", version: "1.0", code: PYTHON_SERVER, program: "demo-mcp", requires: ["leaf"] });
      const publisher = await newPublisher({ ...npmEnv, ...index.env });
      const source = sourceWith({
        memory: { command: "npx", args: ["-y", "@modelcontextprotocol/server-memory"] },
        python: { command: "uvx", args: ["demo-mcp"] },
      });
      const [published, file] = [`oci:${scratch()}:1.0.0`, join(scratch(), "tools.tar")];
      await publisher.ok(["pin", source]);
      await publisher.ok(["push", published, source, "--attest"]);
      const { packages } = await publisher.ok(["copy", published, `oci-archive:${file}`, "--with-packages"]);
      expect(packages[0].files).toBeGreaterThan(10);

      const user = newUser({ FILE: file, KEY: publisher.publicKey, STORAGE: scratch() });
      const { code, stdout, stderr } = await execute(WITHOUT_NETWORK[0], ["sh", "-ec", INSIDE], {
        cwd: user.project,
        env: user.env,
      });
      expect(code, stdout + stderr).toBe(0);
      expect(await callTool(user, "memory", { tool: "read_graph", wrapper: WITHOUT_NETWORK })).toContain("entities");
      expect(await callTool(user, "python", { wrapper: WITHOUT_NETWORK })).toBe("1.0");
    },
  );
});
