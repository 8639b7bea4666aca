import { mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { putCliOnPath, shellIn } from "./shell.mjs";

export const MEMORY_SERVER = "@modelcontextprotocol/server-memory";

/** What npm needs to reach the user's registry from a throwaway home. */
export function npmSettings() {
  const network = Object.entries(process.env).filter(([name]) => /_proxy$|^NODE_EXTRA_CA_CERTS$|^SSL_CERT/i.test(name));
  return { ...Object.fromEntries(network), npm_config_userconfig: join(homedir(), ".npmrc") };
}

/** All that needs the npm registry: the `skills` installer, a warm npx cache, and the same server pinned and pulled. */
export async function installPeers(folder) {
  putCliOnPath(folder);
  const run = shellIn(folder, npmSettings());
  for (const name of ["served", "mcp", "with-secret", "mcp-secret"]) mkdirSync(join(folder, name));
  const manifest = {
    name: "served",
    mcpServers: { memory: { command: "npx", args: ["-y", MEMORY_SERVER] } },
    hooks: [{ on: "before-tool", run: ["true"] }],
  };
  writeFileSync(join(folder, "served/skilloci.yaml"), JSON.stringify(manifest));
  const withSecret = {
    name: "with-secret",
    settings: { token: { secret: true, required: true } },
    mcpServers: { memory: { ...manifest.mcpServers.memory, env: { TOKEN: "${settings.token}" } } },
  };
  writeFileSync(join(folder, "with-secret/skilloci.yaml"), JSON.stringify(withSecret));
  await run(`
    npm install --ignore-scripts --prefix peers skills@1.7.4
    npx -y ${MEMORY_SERVER} </dev/null
    skilloci keygen --output key
    skilloci pin served
    skilloci push oci:layout:1.0.0 served --key key.key
    skilloci pull oci:layout:1.0.0 --key key.pub --harness claude --project mcp
    cp served/skilloci.pins.json with-secret/
    skilloci pin with-secret
    skilloci push oci:secret-layout:1.0.0 with-secret --key key.key
    skilloci pull oci:secret-layout:1.0.0 --key key.pub --harness claude --project mcp-secret
    skilloci config with-secret token dummy-token --project mcp-secret`);
  // `skills` needs Node 22.
  if (Number.parseInt(process.versions.node, 10) >= 22) return;
  const [node, program] = [
    join(import.meta.dirname, "../.tools/node22/bin/node"),
    join(folder, "peers/node_modules/.bin/skills"),
  ];
  const script = `#!/bin/sh\nexec "${node}" "${realpathSync(program)}" "$@"\n`;
  rmSync(program);
  writeFileSync(program, script, { mode: 0o755 });
}
