// What the tests of policies share: a bundle that can be seen running, and ways to start it as a harness would.
import { existsSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { execute } from "./programs.ts";
import { scratch, skillText, writeTree } from "./scratch.ts";

export const ANY_SIGNER = [{ prefix: "*", signers: "any", allowUnsigned: true }];

/** A skill that is also the router, a required guard, an optional hook and a server. Each prints `mark`. */
export function runningFiles(name, mark = name) {
  return {
    "skilloci.yaml": stringify({
      name,
      router: `${name}-review`,
      hooks: [
        { on: "before-tool", tool: "shell", run: ["sh", "hooks/say.sh"], required: true },
        { on: "after-tool", tool: "shell", run: ["sh", "hooks/say.sh"] },
      ],
      mcpServers: { [`${name}-docs`]: { command: "sh", args: ["${PLUGIN_ROOT}/hooks/say.sh"], surface: false } },
    }),
    "hooks/say.sh": `echo "ran ${mark}" >&2\n`,
    [`skills/${name}-review/SKILL.md`]: skillText(`${name}-review`, `Text of ${mark}.`),
  };
}

/** Writes the user's own policy. */
export function adopt(user, policy) {
  writeTree(user.env.SKILLOCI_HOME, { "policy.yaml": stringify(policy) });
}

export function policyFile(policy) {
  return join(scratch({ "policy.yaml": stringify(policy) }), "policy.yaml");
}

/** Makes the user's last refresh of each included policy that long ago. */
export function age(user, minutes) {
  const folder = join(user.env.SKILLOCI_HOME, "store/policies");
  const then = new Date(Date.now() - minutes * 60_000);
  for (const name of readdirSync(folder, { recursive: true })) utimesSync(join(folder, name), then, then);
}

/** The command of each event's first entry for Claude Code, wherever that is kept. */
export function entriesOf(project) {
  const files = ["settings.json", "settings.local.json"].map((name) => join(project, ".claude", name));
  const hooks = files.filter(existsSync).map((file) => JSON.parse(readFileSync(file, "utf8")).hooks ?? {});
  return Object.fromEntries(hooks.flatMap(Object.entries).map(([event, [entry]]) => [event, entry.hooks[0].command]));
}

/** Runs an entry as Claude Code would. `output` is both streams. */
export async function callHook(user, command, cwd = user.project) {
  const input = JSON.stringify({ tool_name: "Bash", tool_input: { command: "true" }, cwd });
  const { code, stdout, stderr } = await execute("sh", ["-c", command], { cwd, env: user.env, input });
  return { code, output: stdout + stderr };
}

/** Starts a server of the bundle that a hook's entry belongs to. */
export function callServer(user, hookCommand, name) {
  return user.run(["run", "server", /[a-f0-9]{64}/.exec(hookCommand)[0], name]);
}
