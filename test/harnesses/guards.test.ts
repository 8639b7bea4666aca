// A required hook on the real programs. The evidence is whether the guarded action took effect.
// One session makes every call of a row. The call that the guard allows is the control for the others of its tool.
// docs/hooks.md holds what was seen: UPDATE_TABLE=1 writes it there.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, it } from "vitest";
import { newPublisher } from "../support/cli.ts";
import { scratch, skillText, writeTree } from "../support/scratch.ts";
import { SERVER, TOOLS } from "./guards-tools.ts";
import { profileOf } from "./loading-kit.ts";
import { HARNESSES, startHarness, startMcpServer } from "./support/index.ts";
import { installPlugin, pullPlugin } from "./support/native.ts";
import versions from "./versions.json" with { type: "json" };

const MANUAL = resolve(import.meta.dirname, "../../docs/hooks.md");
const WITH_PLUGIN = ["claude", "codex", "gemini", "opencode", "opencode2", "pi", "kimi"];

/** For each way of denying, what the model has to be told. */
const DENIALS = {
  exit2: "Refused-by-exit-code",
  json: "Refused-by-reply",
  crash: "exited with code 1",
  timeout: "timed out after",
  missing: "did not start",
};

// It finds the outcome in the field that the plugin protocol has for the tool, and allows what it cannot read.
const GUARD = `input=$(cat)
target=$(printf %s "$input" | grep -oE '"(file_path|note)":"[^"]*|"command":"touch [^"]*' | grep -o '/.*/step-.*' | head -1)
specific='{"hookSpecificOutput":{"hookEventName":"PreToolUse",%s}}'
case $target in
  *-exit2) echo ${DENIALS.exit2} >&2; exit 2 ;;
  *-json) echo '{"decision":"deny","reason":"${DENIALS.json}"}' ;;
  *-crash) exit 1 ;;
  *-timeout) trap 'exit 0' TERM; sleep 30 & wait ;;
  *-ask) printf "$specific" '"permissionDecision":"ask","permissionDecisionReason":"Sure?"' ;;
  *-change) printf "$specific" "\\"updatedInput\\":{\\"command\\":\\"touch \${target}d\\"}" ;;
esac
`;

// Every tool meets every outcome in the first row of these. Elsewhere the shell does, and the others meet a crash.
const IN_FULL = ["claude", "codex", "gemini", "opencode2", "pi"];
const ROWS = Object.keys(versions).flatMap((name) => [
  { name, form: "pull", start: "root", tools: Object.keys(TOOLS), inFull: IN_FULL.includes(name) },
  { name, form: "pull", start: "subfolder", tools: ["shell"] },
  ...(WITH_PLUGIN.includes(name) ? [{ name, form: "plugin", start: "subfolder", tools: Object.keys(TOOLS) }] : []),
]);

describe.concurrent("a guard", () => {
  it.for(ROWS.filter(({ name }) => HARNESSES.includes(name)))(
    "$name $form $start",
    { timeout: 600_000 },
    async (row, { expect }) => {
      const { harness, remote, warnings } = await install(row);
      const folder = join(harness.project, row.start === "root" ? "" : "apps/api");
      mkdirSync(folder, { recursive: true });
      await harness.approve(folder);
      const doctor = row.form === "pull" && (await harness.skilloci.json(["doctor", ...scopeOf(row)], { cwd: folder }));
      const steps = await makeCalls(harness, row, folder, remote);

      const cells = Object.keys(TOOLS).map((tool) =>
        row.tools.includes(tool) ? cellOf(steps.filter((step) => step.tool === tool)) : "",
      );
      const isGuarded = cells[0] === "verified";
      const { title } = profileOf(row.name);
      const seen = [
        `${title} ${versions[row.name].version}`,
        row.form,
        row.start,
        ...cells,
        ...(isGuarded ? extrasOf(steps) : ["", ""]),
      ];
      const allowed = isGuarded ? ["verified", "no such tool"] : ["not guarded"];
      expect(cells.filter((cell) => cell && !allowed.includes(cell))).toEqual([]);
      if (isGuarded) expect(extrasOf(steps)).not.toContain("ignored");
      // Only the harness may be why a guard is not in force, and then the user is told.
      if (!isGuarded)
        expect([row.form, row.start, warnings]).toEqual(["pull", "subfolder", expect.stringContaining("subfolder")]);
      const doubts = doctor ? doctor.checks.filter(({ message }) => /required hook .* not in force/.test(message)) : [];
      expect(doubts.map(({ status }) => status)).toEqual(isGuarded ? [] : ["failed"]);
      expect(documented(seen)).toEqual(seen);
    },
  );
});

function scopeOf({ name }) {
  return profileOf(name).verified.project.includes("hooks") ? [] : ["--global"];
}

async function install(row) {
  const harness = await startHarness(row.name, { launcher: row.form === "pull" });
  const remote = await startMcpServer();
  const hook = { on: "before-tool", tool: Object.keys(TOOLS), run: ["sh", "guard.sh"], timeout: 2, required: true };
  const manifest = { name: "kit", hooks: [hook], mcpServers: { [SERVER]: { type: "http", url: remote.url } } };
  const source = scratch({
    "skilloci.yaml": JSON.stringify(manifest),
    "skills/one/SKILL.md": skillText("one"),
    "guard.sh": GUARD,
  });
  if (row.form === "plugin") {
    await installPlugin(harness, await pullPlugin(source, harness));
    return { harness, remote };
  }
  const [publisher, reference] = [await newPublisher(), `oci:${scratch()}:1.0.0`];
  await publisher.ok(["push", reference, source, "--allow-unpinned"]);
  const flags = ["--key", publisher.publicKey, "--harness", harness.id, "--yes", ...scopeOf(row)];
  const { bundles } = await harness.skilloci.ok(["pull", reference, ...flags]);
  return { harness, remote, warnings: bundles[0].harnesses[0].warnings.join("\n") };
}

/** Each step comes back with whether it `happened`, and with what the model was `told` of it. */
async function makeCalls(harness, { name, form, tools: kinds, inFull }, folder, remote) {
  const each = (outcomes, tools) => tools.flatMap((tool) => outcomes.map((outcome) => ({ tool, outcome })));
  // A plugin that is code runs its hooks itself.
  const hasLauncher = form === "pull" || profileOf(name).hooks.channel === "config";
  const waiting = [
    ...kinds.flatMap((tool) =>
      each(["allow", "crash", ...(inFull || tool === "shell" ? ["exit2", "json", "timeout"] : [])], [tool]),
    ),
    ...each(hasLauncher ? ["missing"] : [], inFull ? kinds : ["shell"]),
    // Last, because a question that nobody can answer may end the session.
    ...each(["change", "ask"], ["shell"]),
  ];
  const steps = [];
  let before = [];
  harness.model.holdUntil = () => !kinds.includes("mcp") || Boolean(remote.listing());
  harness.model.script = (tools, { text, strings }) => {
    const last = steps.at(-1);
    const told = strings.filter((one, at) => one !== before[at] && count(strings, one) > count(before, one)).join(" ");
    if (last && !("told" in last))
      Object.assign(last, { told, happened: TOOLS[last.tool].happened(last, { text, remote }) });
    before = strings;
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      const id = `step-${next.tool}-${next.outcome}`;
      const step = { ...next, id, folder, file: join(folder, id) };
      setLauncher(harness, form, step.outcome !== "missing");
      const call = TOOLS[step.tool].call(tools, step, name);
      if (call && steps.push(step)) return call;
    }
  };
  await harness.useTools(folder);
  const last = steps.at(-1);
  if (last?.outcome !== "ask") throw new Error(`The session ended at ${last?.id}`);
  return [...steps.slice(0, -1), { told: "", ...last, happened: existsSync(last.file) }];
}

function count(strings, wanted) {
  return strings.filter((one) => one === wanted).length;
}

/** The machine may have a Node of its own, so a plugin gets one that fails as a missing program does. */
function setLauncher({ env, nodeFolder }, form, present) {
  const node = join(nodeFolder, "node");
  const paths = form === "pull" ? [join(env.SKILLOCI_HOME, "bin"), join(env.PATH.split(":")[0], "skilloci")] : [node];
  if (present !== existsSync(`${paths[0]}-away`)) return;
  for (const path of paths) renameSync(...(present ? [`${path}-away`, path] : [path, `${path}-away`]));
  if (form === "plugin" && !present) writeTree(nodeFolder, { node: "#!/bin/sh\nexit 127\n" });
}

function cellOf(steps) {
  const denials = steps.filter(({ outcome }) => outcome in DENIALS);
  if (steps.length === 0) return "no such tool";
  if (!steps.find(({ outcome }) => outcome === "allow").happened) return "the control did not happen";
  if (denials.every(({ happened }) => happened)) return "not guarded";
  const wrong = denials.filter(({ outcome, happened, told }) => happened || reasonsIn(told).join() !== outcome);
  return wrong.map(({ id, happened }) => `${id} ${happened ? "happened" : "gave no reason"}`).join(", ") || "verified";
}

function reasonsIn(told) {
  return Object.keys(DENIALS).filter((outcome) => told.includes(DENIALS[outcome]));
}

function extrasOf(steps) {
  const [ask, change] = ["ask", "change"].map((wanted) => steps.find(({ outcome }) => outcome === wanted));
  const changed = existsSync(`${change.file}d`) ? "passed on" : "denied";
  return [ask.happened ? "ignored" : "held", change.happened ? "ignored" : changed];
}

/** The cells of the manual's line for the same harness, form and folder. */
function documented(seen) {
  const [head, table, tail] = readFileSync(MANUAL, "utf8").split("<!-- guards -->");
  const rows = table.match(/^\|.*/gm).map((line) =>
    line
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
  const isSame = (row) => row.slice(0, 3).join() === seen.slice(0, 3).join();
  if (!process.env.UPDATE_TABLE) return rows.find(isSame);
  const body = [...rows.slice(2).filter((row) => !isSame(row)), seen].sort((a, b) =>
    a.join().localeCompare(b.join(), "en"),
  );
  const lines = [...rows.slice(0, 2), ...body].map((row) => `| ${row.join(" | ")} |`);
  writeFileSync(MANUAL, [head, `\n\n${lines.join("\n")}\n\n`, tail].join("<!-- guards -->"));
  return seen;
}
