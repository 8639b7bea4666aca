// What a hook and a server can reach, through the lines that `pull` writes. test/harnesses has the real harnesses.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { attemptingSource, DUMMY, EXPECTED, furnish, handOver, NOBODY } from "./support/confinement.ts";
import { serve } from "./support/http.ts";
import { execute } from "./support/programs.ts";
import { scratch } from "./support/scratch.ts";

let publisher;
beforeAll(async () => {
  publisher = await newPublisher();
});

async function published(source, place = `oci:${scratch()}:1.0.0`) {
  await publisher.ok(["push", place, scratch(source), "--allow-unpinned"]);
  return [place, "--key", publisher.publicKey, "--harness", "claude"];
}

async function installed(source, env = {}) {
  const user = newUser(env);
  execFileSync("git", ["init", "--quiet"], { cwd: user.project, env: user.env });
  const pulled = await user.run(["pull", ...(await published(source)), "--yes"]);
  expect(pulled.code, pulled.stderr).toBe(0);
  const read = (path) => JSON.parse(readFileSync(join(user.project, path), "utf8"));
  const start = (command, args, { env, ...options } = {}) =>
    execute(command, args, { cwd: user.project, env: { ...user.env, ...env }, ...options });
  const line = (event) => read(".claude/settings.local.json").hooks[event][0].hooks[0].command;
  return {
    ...{ ...user, pulled, line, start },
    hook: (event, options) => start("/bin/sh", ["-c", line(event)], { input: '{"tool_name":"Bash"}', ...options }),
    serverWords: (name) => [read(".mcp.json").mcpServers[name].command, ...read(".mcp.json").mcpServers[name].args],
  };
}

const portOf = ({ server }) => server.address().port;

describe.skipIf(process.platform !== "linux")("as a user without root", () => {
  it.each(["undeclared", "declared"])("a part that is %s gets no more than its due", async (kind) => {
    const [declared, undeclared] = [portOf(await serve(() => ({}))), portOf(await serve(() => ({})))];
    const source = attemptingSource(kind === "declared" ? declared : undefined);
    const user = await installed(source, { DEPLOY_TOKEN: DUMMY, PLAIN_SETTING: "1" });
    expect(user.pulled.stdout).toContain("Confinement: sandbox");
    const { reports } = furnish(user, { declared, undeclared });
    const attempt = async () => {
      handOver(user.home, user.project, user.env.PATH.split(":")[0]);
      const [command, ...args] = user.serverWords("probe");
      const ends = [await user.hook("SessionStart", NOBODY), await user.start(command, args, NOBODY)];
      expect(
        ends.map(({ code }) => code),
        JSON.stringify(ends),
      ).toEqual([0, 0]);
      return reports();
    };
    expect(await attempt()).toEqual({ hook: EXPECTED[kind], server: EXPECTED[kind] });

    for (const part of ["hook:probe", "server:probe"]) await user.ok(["allow", part, "--unconfined"]);
    expect(await attempt()).toEqual({ hook: EXPECTED.unconfined, server: EXPECTED.unconfined });
  });
});
