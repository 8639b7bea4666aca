import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLEAR, FRESH } from "../cases.mjs";

/** Claude Code's state file as a year of use leaves it: many small values, and text that is not all Latin-1. */
function claudeState(bytes) {
  const history = Array.from({ length: 100 }, (_, index) => ({
    display: `Fix test ${index} → "again"\n`,
    pastedContents: {},
  }));
  const project = { allowedTools: [], history, mcpServers: {}, hasTrustDialogAccepted: true };
  const count = Math.ceil(bytes / JSON.stringify({ projects: { project } }, null, 2).length);
  const projects = Object.fromEntries(Array.from({ length: count }, (_, index) => [`/src/project-${index}`, project]));
  return JSON.stringify({ numStartups: 900, projects }, null, 2);
}

export function casesFor(folder, run) {
  const globalPull = (state) => ({
    before: `${CLEAR}; cp ${state} work/.claude.json`,
    line: `HOME=$PWD/work ${FRESH} skilloci pull oci:$PWD/servers-layout:1.0.0 --key key.pub --global --harness claude --yes`,
  });
  return [
    {
      title: "Global pull of 5 servers into a 9 MB ~/.claude.json (peak under 256 MB)",
      peer: "our 10 kB",
      target: 10,
      runs: 3,
      async sides() {
        const servers = [1, 2, 3, 4, 5].map((n) => [`docs-${n}`, { type: "http", url: `https://docs.example/${n}` }]);
        const manifest = { name: "servers", mcpServers: Object.fromEntries(servers) };
        mkdirSync(join(folder, "servers"));
        writeFileSync(join(folder, "servers/skilloci.yaml"), JSON.stringify(manifest));
        writeFileSync(join(folder, "large.json"), claudeState(9e6));
        writeFileSync(join(folder, "small.json"), claudeState(1e4));
        await run("skilloci push oci:servers-layout:1.0.0 servers --key key.key");
        return [globalPull("large.json"), globalPull("small.json")];
      },
    },
  ];
}
