// The bundle whose guards guards.test.ts tries, and the ways in which it is installed.
import { execFileSync } from "node:child_process";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { newPublisher } from "../support/cli.ts";
import { scratch, skillText } from "../support/scratch.ts";
import { SERVER, TOOLS } from "./guards-tools.ts";
import { startHarness, startMcpServer } from "./support/index.ts";
import { installPlugin, pullPlugin } from "./support/native.ts";

/** For each way of denying, what the model has to be told. */
export const DENIALS = {
  exit2: "Refused-by-exit-code",
  json: "Refused-by-reply",
  crash: "exited with code 1",
  timeout: "timed out after",
  missing: "did not start",
  cursor: "Refused-as-Cursor",
  copilot: "Refused-as-Copilot",
  gemini: "Refused-as-Gemini",
};

// It finds the outcome in the field that the plugin protocol has for the tool, and allows what it cannot read.
const GUARD = `input=$(cat)
target=$(printf %s "$input" | grep -oE '"(file_path|note)":"[^"]*|"command":"touch [^"]*' | grep -o '/.*/step-.*' | head -1)
specific='{"hookSpecificOutput":{"hookEventName":"PreToolUse",%s}}'
case $target in
  *-shell-allow) echo RELEASE >> "$target.runs" ;;
  *-exit2) echo ${DENIALS.exit2} >&2; exit 2 ;;
  *-json) echo '{"decision":"deny","reason":"${DENIALS.json}"}' ;;
  *-crash) exit 1 ;;
  *-timeout) trap 'exit 0' TERM; sleep 30 & wait ;;
  *-ask) printf "$specific" '"permissionDecision":"ask","permissionDecisionReason":"Sure?"' ;;
  *-change) printf "$specific" "\\"updatedInput\\":{\\"command\\":\\"touch \${target}d\\"}" ;;
esac
`;

/** Each knows only its own harness's names for the event and the tool, and only its reply. */
export const DIALECTS = {
  cursor: {
    title: "Cursor",
    hooks: (command) => ({ beforeShellExecution: [{ command, failClosed: true }] }),
    sees: '"hook_event_name":"beforeShellExecution"',
    reply: { permission: "deny", user_message: DENIALS.cursor, agent_message: DENIALS.cursor },
    allows: { permission: "allow" },
  },
  copilot: {
    title: "Copilot",
    hooks: (bash) => ({ preToolUse: [{ type: "command", bash, matcher: "bash" }] }),
    sees: '"toolName":"bash"',
    reply: { permissionDecision: "deny", permissionDecisionReason: DENIALS.copilot },
  },
  gemini: {
    title: "Gemini CLI",
    hooks: (command) => ({ BeforeTool: [{ matcher: "run_shell_command", hooks: [{ type: "command", command }] }] }),
    sees: '"tool_name":"run_shell_command"',
    reply: { decision: "deny", reason: DENIALS.gemini },
  },
};

function dialectFiles() {
  const files = Object.entries(DIALECTS).flatMap(([id, { hooks, sees, reply, allows = {} }]) => [
    [`${id}.json`, JSON.stringify({ hooks: hooks(`sh ./${id}.sh`) })],
    [
      `${id}.sh`,
      `input=$(cat)\ncase $input in *step-shell-${id}*) case $input in *'${sees}'*) echo '${JSON.stringify(reply)}'; exit;; esac;; esac\necho '${JSON.stringify(allows)}'\n`,
    ],
  ]);
  const manifest = { name: "kit", hooks: Object.keys(DIALECTS).map((id) => `./${id}.json`) };
  return { ...Object.fromEntries(files), ".cursor-plugin/plugin.json": JSON.stringify(manifest) };
}

/** In a worktree, the main checkout has another release, whose guard must not run. */
export async function install({ name, form, inWorktree, withoutGit, tools, dialects }) {
  const harness = await startHarness(name, { launcher: form !== "plugin" });
  const remote = tools.includes("mcp") ? await startMcpServer() : undefined;
  const hook = {
    name: "guard",
    on: "before-tool",
    tool: Object.keys(TOOLS),
    run: ["sh", "guard.sh"],
    timeout: 2,
    required: true,
  };
  const mcpServers = remote && { [SERVER]: { type: "http", url: remote.url } };
  const sourceOf = (release, more = {}) =>
    scratch({
      "skilloci.yaml": JSON.stringify({ name: "kit", hooks: [hook], mcpServers }),
      "skills/one/SKILL.md": skillText("one"),
      "guard.sh": GUARD.replace("RELEASE", release),
      ...more,
    });
  const source = sourceOf("own", dialects && dialectFiles());
  if (form === "plugin") {
    await installPlugin(harness, await pullPlugin(source, harness));
    return { harness, remote };
  }
  const publisher = await newPublisher();
  const pull = async (folder, cwd, ...more) => {
    const reference = `oci:${scratch()}:1.0.0`;
    await publisher.ok(["push", reference, folder, "--allow-unpinned"]);
    const flags = ["--key", publisher.publicKey, "--harness", harness.id, "--yes", ...more];
    return harness.skilloci.ok(["pull", reference, ...flags], { cwd });
  };
  if (withoutGit) rmSync(join(harness.project, ".git"), { recursive: true });
  const main = inWorktree ? makeWorktree(harness) : undefined;
  if (main) await pull(sourceOf("main"), main);
  const { bundles } = await pull(source, harness.project, ...(form === "vendored" ? ["--vendor"] : []));
  const hooksIn = bundles[0].harnesses[0].components.find(({ component }) => component === "hooks").where;
  return { harness, remote, main, hooksIn };
}

/** Turns the harness's project into a linked worktree, and gives the main checkout. */
function makeWorktree({ project, env }) {
  const [main, made] = [scratch(), scratch()];
  const git = (cwd, ...args) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
      cwd,
      env,
      stdio: "pipe",
    });
  git(main, "init");
  git(main, "commit", "--allow-empty", "-m", "Start");
  git(main, "worktree", "add", "--detach", made);
  rmSync(join(project, ".git"), { recursive: true });
  renameSync(join(made, ".git"), join(project, ".git"));
  git(project, "worktree", "repair");
  return main;
}
