import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DIRECT } from "../registry.mjs";
import { BINARY } from "../shell.mjs";

export function casesFor(folder, run) {
  /** The line with which Claude Code calls a guard. It fails where there is no sandbox to measure. */
  async function guard(name, access, grant = "") {
    const hooks = [{ name: "guard", on: "before-tool", run: ["true"], required: true }];
    for (const path of ["source", "project"]) mkdirSync(join(folder, name, path), { recursive: true });
    const manifest = { name, hooks, ...(access && { access: { "hook:guard": access } }) };
    writeFileSync(join(folder, name, "source/skilloci.yaml"), JSON.stringify(manifest));
    const home = `export SKILLOCI_HOME=$PWD/${name}/home; cd ${name}/project`;
    await run(`set -e; skilloci push ${DIRECT}/${name}:1.0.0 ${name}/source --key key.key; ${home}
      skilloci pull ${DIRECT}/${name}:1.0.0 --key ../../key.pub --harness claude --project .
      skilloci allow hook:guard ${grant} --project .
      skilloci status --project . | grep "Confinement: sandbox"`);
    const settings = JSON.parse(readFileSync(join(folder, name, "project/.claude/settings.local.json"), "utf8"));
    const [{ command }] = settings.hooks.PreToolUse[0].hooks;
    return { line: `${home}; echo '{"tool_name":"Read"}' | { ${command}; }` };
  }

  const against = (title, target, ...how) => ({
    ...{ title, peer: "`node -e 0`", target, runs: 41 },
    sides: async () => [await guard(...how), { line: "node -e 0" }],
  });
  return [
    against("A confined guard that declares nothing", BINARY && 0.8, "confined"),
    against("A confined guard that declares the project", BINARY && 0.8, "declared", { read: ["."] }),
    against("A confined guard that declares a host", undefined, "proxied", { hosts: ["api.example.com"] }),
    against("An unconfined guard", undefined, "unconfined", undefined, "--unconfined"),
  ];
}
