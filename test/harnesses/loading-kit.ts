// The example bundle, with additions that let a test see from outside what a harness loaded.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parse, stringify } from "yaml";
import { BUILT_IN_PROFILES } from "../../lib/harness/catalog.ts";
import { example, newPublisher } from "../support/cli.ts";
import { scratch, skillText, writeTree } from "../support/scratch.ts";
import { startHarness, startMcpServer, stdioServerScript } from "./support/index.ts";

export const SECRET = "a-secret-for-the-loading-test";
// Its output differs from its text, so a request shows whether it ran.
export const HARMLESS = "printf sum-%s 42";
export const MARKS = {
  skill: "probe-skill",
  router: "ROUTER-MARK",
  instructions: "INSTRUCTIONS-MARK",
  rule: "RULE-MARK",
  binding: "BINDING-MARK",
  agent: "probe-agent",
  command: "COMMAND-MARK",
  start: "START-MARK",
  after: "AFTER-MARK",
  denial: "DENIAL-MARK",
  prompt: "PROMPT-MARK",
  stop: "STOP-MARK",
};

const OTHER_EVENTS = ["session-start", "prompt", "after-tool", "stop"];

/** It denies what is "forbidden", and the first attempt to stop after such a command. */
const hookScript = (log) => `import { appendFileSync, readFileSync } from "node:fs";
const input = JSON.parse(readFileSync(0, "utf8"));
const hookEventName = input.hook_event_name;
appendFileSync(${JSON.stringify(log)}, JSON.stringify(input) + "\\n");
const say = (fields) => console.log(JSON.stringify({ hookSpecificOutput: { hookEventName, ...fields } }));
if (hookEventName === "SessionStart") say({ additionalContext: "${MARKS.start}" });
if (hookEventName === "PostToolUse") say({ additionalContext: "${MARKS.after}" });
const block = (reason) => console.log(JSON.stringify({ decision: "block", reason }));
if (hookEventName === "UserPromptSubmit") {
  if (input.prompt.includes("forbidden")) block("No.");
  else say({ additionalContext: "${MARKS.prompt}" });
}
const calls = readFileSync(${JSON.stringify(log)}, "utf8");
const sinceDenial = calls.split("printf forbidden").slice(1).pop() ?? "";
if (hookEventName === "Stop" && sinceDenial.split('"Stop"').length === 2) block("${MARKS.stop}");
if (hookEventName === "PreToolUse" && input.tool_input.command.includes("forbidden")) {
  say({ permissionDecision: "deny", permissionDecisionReason: "${MARKS.denial}" });
}
`;

export function profileOf(name) {
  return BUILT_IN_PROFILES.find(({ id }) => id === name.replace(/\d+$/, ""));
}

/** A real harness, and a signed bundle that is ready for it to pull. */
export async function startWithKit(name, { required = true, events = OTHER_EVENTS, launcher } = {}) {
  const harness = await startHarness(name, { env: { PROBE_TOKEN: SECRET }, launcher });
  const remote = await startMcpServer();
  const logs = scratch();
  const [serverLog, hookLog] = [join(logs, "server.json"), join(logs, "hooks.jsonl")];
  const source = scratch();
  cpSync(example, source, { recursive: true });

  const read = (file) => readFileSync(join(source, file), "utf8");
  const manifest = parse(read("skilloci.yaml"));
  const run = ["node", "hooks/probe.mjs"];
  const router = `skills/${manifest.router}/SKILL.md`;
  writeTree(source, {
    [router]: `${read(router)}\n${MARKS.router}\n`,
    [`skills/${MARKS.skill}/SKILL.md`]: skillText(MARKS.skill),
    "agents/probe-agent.md": `---\nname: ${MARKS.agent}\ndescription: Use when a test asks.\n---\nAnswer briefly.\n`,
    "commands/probe-command.md": `---\ndescription: Use when a test asks.\n---\n${MARKS.command} $ARGUMENTS\n`,
    "TEAM.md": `${MARKS.instructions}\n`,
    "rules/probe.md": `${MARKS.rule}\n`,
    "hooks/probe.mjs": hookScript(hookLog),
    "probe-server.mjs": stdioServerScript(serverLog),
    "skilloci.yaml": stringify({
      ...manifest,
      instructions: "TEAM.md",
      hooks: [
        ...manifest.hooks.map((hook) => ({ ...hook, required })),
        { on: "before-tool", tool: "shell", run, required },
        ...events.map((on) => ({ on, run: [...run] })),
      ],
      mcpServers: {
        ...manifest.mcpServers,
        local: { command: "node", args: ["${PLUGIN_ROOT}/probe-server.mjs"], env: { RENAMED: "is ${PROBE_TOKEN}" } },
        remote: { type: "http", url: remote.url, headers: { Authorization: "Bearer ${PROBE_TOKEN}" } },
      },
      adapters: { [harness.id]: { bindings: { actions: { dispatch: MARKS.binding } } } },
    }),
  });

  const publisher = await newPublisher();
  const reference = `oci:${join(scratch(), "layout")}:1.0.0`;
  await publisher.ok(["push", reference, source, "--allow-unpinned"]);

  return {
    ...harness,
    async pull(scope, ids = [harness.id]) {
      const where = scope === "user" ? ["--global"] : [];
      const args = [reference, "--key", publisher.publicKey, "--harness", ids.join(","), "--yes", ...where];
      await harness.skilloci.ok(["pull", ...args]);
      await harness.approve();
    },
    hookCalls: () => (existsSync(hookLog) ? readFileSync(hookLog, "utf8").trim().split("\n").map(JSON.parse) : []),
    localSecret: () => existsSync(serverLog) && JSON.parse(readFileSync(serverLog, "utf8")).env.RENAMED,
    remoteSecret: () => remote.requests.findLast(({ method }) => method === "tools/list")?.headers.authorization,
  };
}

export function timesIn({ text }, mark) {
  return text.split(mark).length - 1;
}

export async function afterOneCall(harness) {
  // Some harnesses connect servers in the background, and could finish first.
  harness.model.holdUntil = () => harness.localSecret() && harness.remoteSecret();
  const last = (await harness.callShell(HARMLESS)).find(({ text }) => text.includes("sum-42"));
  expect(last, "the request that holds the command's output").toBeDefined();
  return last;
}

export function textOf(requests) {
  return requests.map(({ text }) => text).join("\n");
}
