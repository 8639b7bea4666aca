import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";

const CLAUDE = join(import.meta.dirname, "../../.tools/harnesses/claude/bin/claude");
const ISOLATE = join(import.meta.dirname, "../isolate.sh");
const MODEL = join(import.meta.dirname, "../../test/harnesses/support/model.ts");
const SESSION = join(import.meta.dirname, "session.mjs");

export function requireClaude() {
  if (existsSync(CLAUDE)) return;
  console.error("Claude Code is not installed for the tests. Run: node scripts/install-harnesses.mjs claude");
  process.exit(2);
}

/** What every session needs: the tests' mock model, and a PATH with the launcher and Node but none of the caller's own. */
export function prepareSessions(scratch, launcher) {
  const [bin, model] = [join(scratch, "bin"), join(scratch, "model.mjs")];
  mkdirSync(bin);
  symlinkSync(launcher, join(bin, "skilloci"));
  for (const program of ["node", "npm", "npx"])
    symlinkSync(join(dirname(process.execPath), program), join(bin, program));
  const alias = { vitest: "data:text/javascript,export function afterAll() {}" };
  buildSync({ entryPoints: [MODEL], outfile: model, bundle: true, format: "esm", platform: "node", alias });
  return { bin, model };
}

/** A throwaway home, and a git project that Claude Code trusts. */
export function newSide(folder) {
  const [home, project] = [join(folder, "home"), join(folder, "project")];
  mkdirSync(home, { recursive: true });
  execFileSync("git", ["init", "--quiet", project]);
  const trust = { projects: { [project]: { hasTrustDialogAccepted: true } } };
  writeFileSync(join(home, ".claude.json"), JSON.stringify(trust));
  return { home, project };
}

/** Runs one session. The plugin's hooks and servers get a cleared environment and no network but loopback. */
export function runSession({ bin, model }, { home, project }, pluginDir) {
  const env = {
    HOME: home,
    PATH: `${bin}:/usr/bin:/bin:/usr/sbin:/sbin`,
    LANG: "C.UTF-8",
    SHELL: "/bin/bash",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    ENABLE_TOOL_SEARCH: "false",
    // Without a network, npx would go on trying for longer than a session lasts.
    npm_config_offline: "true",
  };
  const args = [process.execPath, SESSION, model, CLAUDE, ...(pluginDir ? ["--plugin-dir", pluginDir] : [])];
  const {
    init,
    servers = [],
    hooks,
    requests,
  } = JSON.parse(execFileSync(ISOLATE, args, { cwd: project, env, maxBuffer: 2 ** 28 }));
  if (!init) throw new Error(`Claude Code listed nothing in ${project}`);
  return {
    plugin: init.plugins.find(({ source }) => source.endsWith("@inline"))?.name,
    commands: [...new Set([...init.slash_commands, ...init.skills])],
    agents: init.agents,
    servers: init.mcp_servers.map(({ name }) => name),
    connected: servers.filter(({ status }) => status === "connected").map(({ name }) => name),
    hasLanguageServer: init.tools.includes("LSP"),
    printed: hooks.flatMap(({ stdout, stderr }) => [stdout ?? "", stderr ?? ""]),
    sent: requests.at(-1)?.text ?? "",
  };
}
