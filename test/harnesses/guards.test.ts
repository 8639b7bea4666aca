// A required hook on the real programs. The evidence is whether the guarded action took effect.
// One session makes every call of a row. The call that the guard allows is the control for the others of its tool.
import { existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "vitest";
import { writeTree } from "../support/scratch.ts";
import { DENIALS, DIALECTS, install } from "./guards-install.ts";
import { documentedDialect, documentedSession } from "./guards-table.ts";
import { TOOLS } from "./guards-tools.ts";
import { profileOf } from "./loading-kit.ts";
import { HARNESSES } from "./support/index.ts";
import versions from "./versions.json" with { type: "json" };

const WITH_PLUGIN = ["claude", "codex", "gemini", "opencode", "opencode2", "pi", "kimi"];
// Every tool meets every outcome in the first row of these. Elsewhere the shell does, and the others meet a crash.
const IN_FULL = ["claude", "codex", "gemini", "opencode2", "pi"];
const ALL = Object.keys(TOOLS);
/** For the shell, where the harness's first row has shown the other outcomes. */
const BRIEF = { tools: ["shell"], isBrief: true };

const ROWS = Object.keys(versions).flatMap((name) => [
  { name, form: "pull", start: "root", tools: ALL, inFull: IN_FULL.includes(name) },
  { name, form: "pull", start: "worktree's subfolder", inWorktree: true, dialects: true, ...BRIEF },
  ...(WITH_PLUGIN.includes(name) ? [{ name, form: "plugin", start: "subfolder", tools: ALL }] : []),
  // Only here do vendoring and a worktree change which files hold the entries.
  ...(name === "claude"
    ? [
        { name, form: "pull", start: "subfolder", ...BRIEF },
        { name, form: "pull", start: "worktree", inWorktree: true, ...BRIEF },
        { name, form: "pull", start: "subfolder, no git", withoutGit: true, ...BRIEF },
        { name, form: "vendored", start: "root", ...BRIEF },
        { name, form: "vendored", start: "subfolder", ...BRIEF },
      ]
    : []),
]);

describe.concurrent("a guard", () => {
  it.for(ROWS.filter(({ name }) => HARNESSES.includes(name)))(
    "$name $form $start",
    { timeout: 600_000 },
    async (row, { expect }) => {
      const { harness, remote, main, hooksIn } = await install(row);
      const folder = join(harness.project, row.start.includes("subfolder") ? "apps/api" : "");
      mkdirSync(folder, { recursive: true });
      // Where vendoring leaves the entries as they are, one session stands for both forms.
      const isBoth = row.form === "pull" && row.start === "root" && row.name !== "claude";
      if (isBoth) {
        const { changes, dispatch } = await harness.skilloci.ok(["pull", "--vendor"]);
        expect([changes.filter(({ path }) => path.startsWith(hooksIn)), dispatch]).toEqual([[], undefined]);
      }
      if (main) await harness.approve(main, main);
      await harness.approve(folder);
      const doctor = row.form !== "plugin" && (await harness.skilloci.json(["doctor"], { cwd: folder }));
      const steps = await makeCalls(harness, row, folder, remote);

      const own = steps.filter(({ outcome }) => !(outcome in DIALECTS));
      const cells = ALL.map((tool) =>
        row.tools.includes(tool) ? cellOf(own.filter((step) => step.tool === tool)) : "",
      );
      const extras = row.isBrief ? ["", ""] : extrasOf(steps);
      expect(cells.filter((cell) => !["", "verified", "no such tool"].includes(cell))).toEqual([]);
      expect(extras).not.toContain("ignored");
      expect(readFileSync(join(folder, "step-shell-allow.runs"), "utf8"), "the releases that ran").toBe("own\n");
      expect(
        doctor ? doctor.checks.filter(({ message }) => /required hook .* not in force/.test(message)) : [],
      ).toEqual([]);

      const title = `${profileOf(row.name).title} ${versions[row.name].version}`;
      const seen = [title, isBoth ? "pull, vendored" : row.form, row.start, ...cells, ...extras];
      expect(documentedSession(seen)).toEqual(seen);
      for (const [id, dialect] of row.dialects ? Object.entries(DIALECTS) : []) {
        const cell = cellOf(steps.filter(({ outcome }) => ["allow", id].includes(outcome)));
        expect([id, cell, documentedDialect(dialect.title, row.name, cell)]).toEqual([id, "verified", "verified"]);
      }
    },
  );
});

/** Each step comes back with whether it `happened`, and with what the model was `told` of it. */
async function makeCalls(harness, { name, form, tools: kinds, inFull, isBrief, dialects }, folder, remote) {
  const each = (outcomes, tools) => tools.flatMap((tool) => outcomes.map((outcome) => ({ tool, outcome })));
  // A plugin that is code runs its hooks itself.
  const hasLauncher = form !== "plugin" || profileOf(name).hooks.channel === "config";
  const waiting = [
    ...kinds.flatMap((tool) =>
      each(
        ["allow", "crash", ...(inFull || (tool === "shell" && !isBrief) ? ["exit2", "json", "timeout"] : [])],
        [tool],
      ),
    ),
    ...each(dialects ? Object.keys(DIALECTS) : [], ["shell"]),
    ...each(hasLauncher ? ["missing"] : [], inFull ? kinds : ["shell"]),
    // Last, because a question that nobody can answer may end the session.
    ...each(isBrief ? [] : ["change", "ask"], ["shell"]),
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
  if (waiting.length > 0) throw new Error(`The session ended at ${last?.id}`);
  return [...steps.slice(0, -1), { told: "", ...last, happened: existsSync(last.file) }];
}

function count(strings, wanted) {
  return strings.filter((one) => one === wanted).length;
}

/** The machine may have a Node of its own, so a plugin gets one that fails as a missing program does. */
function setLauncher({ env, nodeFolder }, form, present) {
  const node = join(nodeFolder, "node");
  const paths = form !== "plugin" ? [join(env.SKILLOCI_HOME, "bin"), join(env.PATH.split(":")[0], "skilloci")] : [node];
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
