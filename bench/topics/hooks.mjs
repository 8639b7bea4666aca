import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DIRECT } from "../registry.mjs";

export function casesFor(folder, run) {
  /** The line with which Claude Code calls a guard that is installed among `others` hooks for edits. */
  async function guardAmong(others) {
    const name = `hooks-${others}`;
    const edits = Array.from({ length: others }, (_, index) => ({
      on: "before-tool",
      tool: "edit",
      run: ["true", `${index}`],
    }));
    const hooks = [{ on: "before-tool", tool: ["read", "edit"], run: ["true"], required: true }, ...edits];
    for (const path of ["source", "project"]) mkdirSync(join(folder, name, path), { recursive: true });
    writeFileSync(join(folder, name, "source/skilloci.yaml"), JSON.stringify({ name, hooks }));
    const home = `export SKILLOCI_HOME=$PWD/${name}/home`;
    await run(`${home}
      skilloci push ${DIRECT}/${name}:1.0.0 ${name}/source --key key.key
      skilloci pull ${DIRECT}/${name}:1.0.0 --key key.pub --harness claude --project ${name}/project`);
    const settings = JSON.parse(readFileSync(join(folder, name, "project/.claude/settings.local.json"), "utf8"));
    const [{ command }] = settings.hooks.PreToolUse[0].hooks;
    return { line: `${home}; echo '{"tool_name":"Read"}' | { ${command}; }` };
  }

  return [
    {
      ...{ title: "A guarded read beside 30 edit hooks", peer: "the guard alone", target: 1.1, runs: 41 },
      sides: async () => [await guardAmong(30), await guardAmong(0)],
    },
  ];
}
