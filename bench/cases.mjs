import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { MEMORY_SERVER } from "./peers.mjs";
import { COUNTED, DELAYED, DIRECT } from "./registry.mjs";
import { BINARY } from "./shell.mjs";
import { writeSkills } from "./workload.mjs";

const COSIGN_SIGN = "cosign sign -y --key key.key --signing-config no-services.json --trusted-root no-root.json";
const COSIGN_VERIFY = "cosign verify --key key.pub --insecure-ignore-tlog";
export const FRESH = "SKILLOCI_HOME=work/home SKILLOCI_CACHE=work/cache";
// Renamed and not deleted, because deleting thousands of files slows the file system for the next run.
export const CLEAR = 'mkdir -p trash; [ ! -e work ] || mv work "$(mktemp -u -p trash)"; mkdir -p work/project';
const INITIALIZE = {
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } },
};
const REQUEST = `${JSON.stringify(INITIALIZE)}\n`;

/** Each case gives two sides. A side's `before` is not timed. `measure` replaces time with another figure. */
export function casesFor(folder, run, traffic) {
  const goPush = (size, repository) =>
    `digest=$(cd source-${size} && oras push --plain-http --format go-template='{{.digest}}' ${repository}:1.0.0 skills); ${COSIGN_SIGN} ${repository}@$digest`;
  const ourPush = (size, repository, version = "1.0.0") =>
    `skilloci push ${repository}:${version} source-${size} --key key.key`;

  /** Publishes a workload with both tools, once, and keeps our lockfile for it. */
  async function publish(size) {
    const source = join(folder, `source-${size}`);
    if (existsSync(source)) return;
    writeSkills(source, size === "large" ? 1 : size);
    if (size === "large") await run(`head -c 200000000 /dev/urandom > ${source}/skills/skill-0000/model.bin`);
    await run(`
      cosign signing-config create --out no-services.json; cosign trusted-root create --out no-root.json
      ${ourPush(size, `${DIRECT}/ours/s${size}`)}
      ${size <= 500 ? goPush(size, `${DIRECT}/go/s${size}`) : ""}
      ${CLEAR}; ${FRESH} skilloci pull ${DIRECT}/ours/s${size}:1.0.0 --key key.pub --harness codex --project work/project
      cp work/project/skilloci.lock.json lock-${size}.json`);
  }

  const ourPull = (size, host = DIRECT, harness = "claude,codex") => ({
    before: `${CLEAR}; sed s/${DIRECT}/${host}/ lock-${size}.json > work/project/skilloci.lock.json`,
    line: `${FRESH} skilloci pull --harness ${harness} --project work/project`,
  });
  const goPull = (size, host = DIRECT) => ({
    before: `${CLEAR}; mkdir work/project/.claude`,
    line: `${COSIGN_VERIFY} ${host}/go/s${size}:1.0.0; oras pull --plain-http -o work/project/.agents ${host}/go/s${size}:1.0.0; cp -r work/project/.agents/skills work/project/.claude/`,
  });
  const installed = async (host) => {
    const { before, line } = ourPull(500, host, "codex");
    await run(`${before}; ${line}`);
  };
  const ourVerify = { line: `${FRESH} skilloci verify --project work/project` };
  const configured = (file, project = "mcp") => JSON.parse(readFileSync(join(folder, project, file), "utf8"));
  const ourServer = (project) => {
    const { command, args } = configured(".mcp.json", project).mcpServers.memory;
    return { line: [command, ...args].join(" "), request: REQUEST };
  };
  const bareServer = async () => {
    const { output } = await run("find home -path '*/node_modules/.bin/mcp-server-memory' -not -path '*/_npx/*'");
    return { line: output.trim().split("\n")[0], request: REQUEST };
  };
  const bareNode = { line: "node -e 0" };
  // A new repository each time, so that no blob is there already.
  const newRepository = `${DIRECT}/push/r$$`;

  const cases = [
    {
      title: "Cold pull, 500 skills",
      peer: "Go tools",
      target: BINARY ? 0.65 : 1.1,
      sizes: [500],
      sides: () => [ourPull(500), goPull(500)],
    },
    {
      title: "Cold pull, 50 skills",
      peer: "Go tools",
      target: BINARY && 0.7,
      sizes: [50],
      sides: () => [ourPull(50), goPull(50)],
    },
    {
      title: "Cold pull, 50 skills, 50 ms a request",
      peer: "Go tools",
      target: BINARY && 0.45,
      sizes: [50],
      sides: () => [ourPull(50, DELAYED), goPull(50, DELAYED)],
    },
    {
      ...{
        title: "Cold pull, 500 skills, one harness",
        peer: "`oras pull` alone",
        target: BINARY && 0.75,
        sizes: [500],
      },
      sides: () => [
        ourPull(500, DIRECT, "codex"),
        { before: CLEAR, line: `oras pull --plain-http -o work/project/.agents ${DIRECT}/go/s500:1.0.0` },
      ],
    },
    {
      ...{ title: "Cold pull, 500 skills", peer: "npm `skills`", sizes: [500], runs: 3 },
      sides: () => [
        ourPull(500),
        {
          before: CLEAR,
          line: "cd work/project; DO_NOT_TRACK=1 ../../peers/node_modules/.bin/skills add ../../source-500 --skill '*' -a claude-code -a codex -y",
        },
      ],
    },
    {
      title: "Signed push, 500 skills",
      peer: "Go tools",
      target: BINARY ? 0.6 : 1.25,
      sizes: [500],
      sides: () => [{ line: ourPush(500, newRepository) }, { line: goPush(500, newRepository) }],
    },
    {
      ...{ title: "Verify, 500 skills, one harness", peer: "cosign, sha256sum", target: BINARY && 0.55, sizes: [500] },
      async sides() {
        await installed(DIRECT);
        await run("find work/project/.agents -type f -exec sha256sum {} + > work/sums");
        return [ourVerify, { line: `${COSIGN_VERIFY} ${DIRECT}/go/s500:1.0.0; sha256sum --check --quiet work/sums` }];
      },
    },
    {
      ...{ title: "Pull with nothing to do, 500 skills", peer: "our verify", target: 1.2, sizes: [500] },
      async sides() {
        await installed(COUNTED);
        const { line } = ourPull(500, COUNTED, "codex");
        traffic.requests = 0;
        const { output } = await run(`touch stamp; sleep 0.1; ${line} >/dev/null; find work -newer stamp`);
        if (traffic.requests > 0 || output)
          throw new Error(`An idle pull made ${traffic.requests} requests and wrote: ${output}`);
        return [{ line }, ourVerify];
      },
    },
    {
      ...{ title: "Update of one skill in 500", peer: "oras", target: 0.1, sizes: [500], runs: 1, unit: "kB" },
      measure: () => traffic.bytes / 1000,
      async sides() {
        await run(
          `cp -r source-500 source-next; echo More. >> source-next/skills/skill-0250/SKILL.md; ${ourPush("next", `${DIRECT}/ours/s500`, "1.0.1")}`,
        );
        const { before, line } = ourPull(500, COUNTED);
        return [
          { before: `${before}; ${line}`, line: `${FRESH} skilloci update --latest --project work/project` },
          { before: CLEAR, line: `oras pull --plain-http -o work/project ${COUNTED}/go/s500:1.0.0` },
        ];
      },
    },
    {
      title: "`--version`",
      peer: "`node -e 0`",
      target: 1.5,
      runs: 41,
      sides: () => [{ line: "skilloci --version" }, bareNode],
    },
    {
      ...{ title: "A hook through `run`", peer: "`node -e 0`", target: BINARY ? 0.8 : 2, runs: 41 },
      sides: () => [
        {
          line: `echo '{"tool_name":"Bash"}' | { ${configured(".claude/settings.local.json").hooks.PreToolUse[0].hooks[0].command}; }`,
        },
        bareNode,
      ],
    },
    {
      ...{ title: "First MCP reply through `run`", peer: "the bare server", target: BINARY && 1.2, runs: 21 },
      sides: async () => [ourServer(), await bareServer()],
    },
    {
      ...{ title: "First MCP reply with a stored secret", peer: "the bare server", target: BINARY && 1.2, runs: 21 },
      sides: async () => [ourServer("mcp-secret"), await bareServer()],
    },
    {
      ...{ title: "First MCP reply through `run`", peer: "warm `npx -y`", target: 0.5, online: true },
      sides: () => [ourServer(), { line: `npx -y ${MEMORY_SERVER}`, request: REQUEST }],
    },
    {
      title: "Cold pull, 5,000 skills",
      peer: "our 500",
      target: 11,
      sizes: [500, 5000],
      runs: 3,
      sides: () => [ourPull(5000), ourPull(500)],
    },
    {
      title: "Cold pull, one 200 MB file",
      peer: "our 500",
      target: 11,
      sizes: [500, "large"],
      runs: 3,
      sides: () => [ourPull("large"), ourPull(500)],
    },
    ...[5000, "large"].map((size) => ({
      ...{
        title: `Signed push, ${size === 5000 ? "5,000 skills" : "one 200 MB file"}`,
        peer: "our 500",
        target: 11,
        sizes: [500, size],
        runs: 3,
      },
      sides: () => [{ line: ourPush(size, newRepository) }, { line: ourPush(500, newRepository) }],
    })),
  ];
  return { cases, publish };
}
