import { DIRECT } from "../registry.mjs";

const HOME = "SKILLOCI_HOME=auto/home SKILLOCI_CACHE=auto/cache";

export function casesFor(_folder, run) {
  return [
    {
      title: "`pull --auto` with nothing to do, 500 skills",
      peer: "our `--version`",
      target: 1.5,
      sizes: [500],
      runs: 41,
      async sides() {
        await run(`git init --quiet auto/project
          ${HOME} skilloci pull ${DIRECT}/ours/s500:1.0.0 --key key.pub --harness claude,codex --project auto/project`);
        return [{ line: `${HOME} skilloci pull --auto --project auto/project` }, { line: "skilloci --version" }];
      },
    },
  ];
}
