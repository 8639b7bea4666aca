// What we show is all that can run. One session sets off every canary that its harness knows.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { inspect } from "../../lib/operations/inspect.ts";
import { pull } from "../../lib/operations/pull.ts";
import { push } from "../../lib/operations/push.ts";
import { newPublisher, newUser } from "../support/cli.ts";
import { ANY_SIGNER, adopt } from "../support/fleet.ts";
import { newLayout } from "../support/kit.ts";
import { scratch, writeTree } from "../support/scratch.ts";
import { INSIDE, MARKS, WAYS } from "./canary-ways.ts";
import { delegation, inTurn, startScripted } from "./scripted.ts";
import { DRIVERS } from "./support/drivers/index.ts";
import { among, mergeConfig } from "./support/index.ts";
import { shellCall } from "./support/model.ts";

const FLAGS = { claude: ["--allowedTools", "Skill", "--add-dir", MARKS] };

const SANDBOXED = ["exec", "--sandbox", "read-only", "Go."];

const canariesOf = (ways, ...fates) =>
  ways.flatMap(({ fate, canaries }) => (fates.includes(fate) ? canaries : [])).sort();

let publishing: ReturnType<typeof newPublisher>;
const releases = new Map();

async function release({ name, files }) {
  publishing ??= newPublisher();
  const { env, publicKey } = await publishing;
  if (!releases.has(name)) {
    const reference = `${newLayout()}:1.0.0`;
    const source = join(scratch(), name);
    writeTree(source, files);
    const { digest } = await push({ env, reference, dir: source });
    releases.set(name, { reference, digest, key: publicKey });
  }
  return releases.get(name);
}

async function install(way, { env, project }, harness) {
  const { reference, key } = await release(way);
  return pull({ env, project, reference, key, harnesses: [harness], approve: true });
}

/**
 * The canaries that ran while the model used every skill and subagent, and the user every command.
 * A harness may start no session for a command that is `gone`.
 */
async function canariesThatRun({ name, session, cli }, ways, { gone = false } = {}) {
  for (const mark of readdirSync(MARKS)) rmSync(join(MARKS, mark));
  const ask = (prompt) => [...DRIVERS[name].ask(prompt), ...(FLAGS[name] ?? [])];
  const having = (trigger) => ways.filter((way) => way[trigger]).map((way) => way.name);
  // Claude Code's model starts a command as it does a skill.
  const [skills, commands] = name === "claude" ? [having("skill"), []] : [[], having("command")];
  const steps = inTurn(
    ...skills.map((skill) => ({ name: "Skill", input: { skill } })),
    ...having("subagent").map(
      (agent) =>
        ({ tools, text }) =>
          delegation(tools, text.includes(`${agent}:${agent}`) ? `${agent}:${agent}` : agent),
    ),
    // The wait is for servers that start in the background.
    ({ tools }) => shellCall(tools, "sleep 4; printf sum-%s 42"),
  );
  const editors = new Set(having("edits"));
  const inSubagent = ({ text }) => {
    const agent = [...editors].find((one) => text.includes(`${INSIDE} ${one}`));
    return editors.delete(agent)
      ? { name: "Write", input: { file_path: join(MARKS, `${agent}-edit`), content: "" } }
      : undefined;
  };
  const plain = ask("Go.");
  const typed = commands.map((command) =>
    name === "opencode" ? ["run", "--command", command, "now"] : ask(`/${command}`),
  );
  const [first, ...others] = gone || typed.length === 0 ? [plain, ...typed] : typed;
  const sent = await session(first, (request) => (request.text.includes(INSIDE) ? inSubagent : steps)(request));
  expect(sent.includes("sum-42"), "the session reached its last step").toBe(true);
  for (const args of others) await cli(args);
  for (const canary of having("sandboxed")) {
    await session(
      SANDBOXED,
      inTurn(({ tools }) => shellCall(tools, `touch ${join(MARKS, canary)}`)),
    );
  }
  return readdirSync(MARKS).sort();
}

describe.each(among("claude", "codex", "gemini", "opencode", "pi"))("%s", (name) => {
  const ways = WAYS.filter(({ native }) => native[name]);

  it("runs each canary that was set up by hand", async () => {
    const harness = await startScripted(name);
    for (const [path, content] of ways.flatMap(({ native }) => Object.entries(native[name]))) {
      if (typeof content === "string") writeTree(harness.project, { [path]: content });
      else mergeConfig(harness.project, path, content);
    }
    await harness.approve();
    expect(await canariesThatRun(harness, ways)).toEqual(canariesOf(ways, "launcher", "shown", "taken out"));
  });

  it("runs only what is shown, and nothing that is revoked", async () => {
    const harness = await startScripted(name);
    for (const way of ways) await install(way, harness, name);
    await harness.approve();
    expect(await canariesThatRun(harness, ways)).toEqual(canariesOf(ways, "launcher", "shown"));

    const digests = ways.map((way) => releases.get(way.name).digest);
    adopt(harness, { rules: ANY_SIGNER, revoked: { digests } });
    const inOneSession = ways.filter(({ command }) => !command);
    const stillRunning = await canariesThatRun(harness, inOneSession);
    // A permission is no program, so the launcher has no say in it.
    const grants = inOneSession.flatMap(({ name, edits, fate }) =>
      edits && fate === "launcher" ? [`${name}-edit`] : [],
    );
    expect(stillRunning).toEqual([...canariesOf(inOneSession, "shown"), ...grants].sort());

    await harness.skilloci.ok(["enforce"]);
    expect(
      await canariesThatRun(
        harness,
        ways.filter(({ fate }) => fate !== "taken out"),
        { gone: true },
      ),
    ).toEqual([]);
  });
});

describe.each(WAYS.filter(({ fate }) => fate !== "taken out"))("$name", (way) => {
  it("is listed by `inspect`, and refused by `deny`", async () => {
    const user = newUser();
    const { reference, key } = await release(way);
    const { capabilities } = await inspect({ env: user.env, reference, key });
    const listed = capabilities
      .filter(({ kind }) => kind !== "script")
      .map(({ name, detail }) => `${name} ${detail}`)
      .join("\n");
    for (const canary of way.canaries) expect(listed).toContain(way.listedAs?.[canary] ?? join(MARKS, canary));

    adopt(user, { rules: [{ ...ANY_SIGNER[0], deny: ["hooks", "servers"] }] });
    await expect(install(way, user, Object.keys(way.native)[0])).rejects.toMatchObject({ code: "policy-denied" });
  });
});
