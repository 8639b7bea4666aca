const HOME = "SKILLOCI_HOME=search/home SKILLOCI_CACHE=search/cache";

export function casesFor(_folder, run) {
  async function installed(size) {
    await run(`mkdir -p search/${size}; cp lock-${size}.json search/${size}/skilloci.lock.json
      ${HOME} skilloci pull --harness codex --project search/${size}`);
    return (command) => `${HOME} skilloci ${command} --project search/${size}`;
  }
  const memory = { peer: "the limit", limit: 256, target: 1, runs: 1, unit: "MB", sizes: [5000] };
  return [
    {
      ...{ title: "A repeated search, 500 skills", peer: "our verify", target: 2, sizes: [500] },
      async sides() {
        const line = await installed(500);
        return [{ line: line("search trials of job 250") }, { line: line("verify") }];
      },
    },
    ...["search trials of job 250", "index --output search/index.jsonl", "verify"].map((command) => ({
      ...{ title: `First \`${command.split(" ")[0]}\` of 5,000 skills, memory`, ...memory },
      measure: ({ megabytes }) => megabytes,
      sides: async () => [{ before: "rm -rf search/cache/search", line: (await installed(5000))(command) }],
    })),
  ];
}
