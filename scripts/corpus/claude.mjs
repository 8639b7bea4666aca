import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const CLAUDE = join(import.meta.dirname, "../../.tools/harnesses/claude/bin/claude");
const ISOLATE = join(import.meta.dirname, "../isolate.sh");
const TIME_LIMIT = 180_000;

export function requireClaude() {
  if (existsSync(CLAUDE)) return;
  console.error("Claude Code is not installed for the tests. Run: node scripts/install-harnesses.mjs claude");
  process.exit(2);
}

/**
 * What Claude Code lists at the start of a session. It gets no key and no network, hooks are off, and with nothing on
 * PATH the plugin's servers are listed without coming up.
 */
export async function listedByClaude(cwd, home, pluginDir) {
  const env = [`HOME=${home}`, `PATH=${join(home, "nothing")}`, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"];
  const args = ["-p", "hi", "--output-format", "stream-json", "--verbose", "--settings", '{"disableAllHooks":true}'];
  const child = spawn(
    ISOLATE,
    ["env", "-i", ...env, CLAUDE, ...args, ...(pluginDir ? ["--plugin-dir", pluginDir] : [])],
    {
      cwd,
      stdio: ["ignore", "pipe", "ignore"],
      timeout: TIME_LIMIT,
    },
  );
  const closed = once(child, "close");
  let init;
  for await (const line of createInterface({ input: child.stdout })) {
    if (line.includes('"subtype":"init"')) init = JSON.parse(line);
  }
  await closed;
  if (!init) throw new Error(`Claude Code listed nothing in ${cwd}`);
  return {
    plugin: init.plugins.find(({ source }) => source.endsWith("@inline"))?.name,
    commands: [...new Set([...init.slash_commands, ...init.skills])],
    agents: init.agents,
    servers: init.mcp_servers.map(({ name }) => name),
    hasLanguageServer: init.tools.includes("LSP"),
  };
}
