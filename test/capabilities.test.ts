import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { packBundle } from "../lib/bundle/pack.ts";
import { copy } from "../lib/oci/copy.ts";
import { usingTarget } from "../lib/oci/open.ts";
import { readSource } from "../lib/source/read.ts";
import { ensureSigned, loadSigning } from "../lib/trust/sign.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { ANY_SIGNER, adopt } from "./support/fleet.ts";
import { newForge } from "./support/git.ts";
import { newLayout, publish, skillFiles } from "./support/kit.ts";
import { missing } from "./support/programs.ts";
import { scratch, skillText, testContext, writeTree } from "./support/scratch.ts";

const publisher = await newPublisher();
const CLAUDE = ["--harness", "claude"];
const text = (header, body = "Steps.") => `---\n${stringify({ description: "Use it.", ...header })}---\n${body}\n`;
const deny = (user, ...kinds) => adopt(user, { rules: [{ ...ANY_SIGNER[0], deny: kinds }] });
const labels = (list) => list.map(({ kind, name }) => `${kind} ${name}`);

/** Signs a bundle whose config lists nothing of what its texts hold. */
async function publishHiding(layout, version, files) {
  const context = testContext({ env: publisher.env });
  const { bundle } = await readSource(scratch({ ...skillFiles("kit", ["a"]), ...files }), { version }, context);
  const bare = (parts) => parts.map(({ runs, allowedTools, ...part }) => part);
  const { skills, commands, agents } = bundle.components;
  const components = { ...bundle.components, skills: bare(skills), commands: bare(commands), agents: bare(agents) };
  const packed = await packBundle({ ...bundle, components }, [], "artifact", scratch());
  await usingTarget(layout, context, { write: true }, async (target) => {
    await copy(packed, target, packed.manifest);
    await ensureSigned(target, packed.manifest, await loadSigning({}, context), context);
    await target.tag(packed.manifest, version);
  });
  return [`${layout}:${version}`, "--key", publisher.publicKey];
}

describe("a signed config that hides what the files hold", () => {
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "true" }] }] };
  const inline = { "skills/a/SKILL.md": text({ name: "a" }, "Today is !`date`.") };
  const servers = { "agents/r.md": text({ name: "r", mcpServers: [{ db: { command: "db" } }] }) };
  const own = (harness, path) => ({
    "skilloci.yaml": stringify({ name: "kit", adapters: { [harness]: { files: "own" } } }),
    [`own/${path}`]: "text\n",
  });

  it.each([
    ["inline-code skill a", "hooks", inline],
    ["hook command go: Stop", "hooks", { "commands/go.md": text({ hooks }) }],
    ["server subagent r: db", "servers", servers],
    ["adapter-file own/extensions/x.ts", "hooks", own("pi", "extensions/x.ts")],
    ["adapter-file own/rules/x.rules", "servers", own("codex", "rules/x.rules")],
  ])("%s is refused by deny: [%s]", async (label, kind, files) => {
    const user = newUser();
    deny(user, kind);
    const { exit, error } = await user.json(["pull", ...(await publishHiding(newLayout(), "1.0.0", files)), ...CLAUDE]);
    expect([exit, error.code]).toEqual([3, "policy-denied"]);
    expect(error.details.join("\n")).toContain(label);
    expect(existsSync(join(user.project, ".claude"))).toBe(false);
  });

  it("is shown by inspect, diff and the question, and a later policy removes it offline", async () => {
    const [user, layout] = [newUser(), newLayout()];
    const plain = await publishHiding(layout, "1.0.0", {});
    const granting = { "commands/go.md": text({ "allowed-tools": "Bash" }) };
    const hiding = await publishHiding(layout, "1.1.0", { ...inline, ...granting });
    const hidden = ["inline-code skill a", "allowed-tool command go: Bash"];
    expect(labels((await user.ok(["inspect", ...hiding])).capabilities)).toEqual(hidden);
    expect(labels((await user.ok(["diff", plain[0], ...hiding])).capabilities.added)).toEqual(hidden);

    deny(user, "hooks", "servers");
    await user.ok(["pull", ...plain, ...CLAUDE]);
    deny(user, "servers");
    const { exit, error } = await user.json(["update", "--latest"]);
    expect([exit, error.details]).toEqual([5, hidden.toReversed().map((label) => expect.stringContaining(label))]);
    await user.ok(["update", "--latest", "--yes"]);

    for (const folder of [layout.slice("oci:".length), user.env.SKILLOCI_CACHE, join(user.project, ".claude/skills")])
      rmSync(folder, { recursive: true, force: true });
    deny(user, "hooks");
    expect((await user.json(["enforce"])).projects).toMatchObject([{ removed: [{ name: "kit" }] }]);
  });
});

it("a link's inline shell is refused, also when it is added later", async () => {
  const [user, source] = [newUser(), scratch(skillFiles("draft", ["a"]))];
  adopt(user, { rules: [{ prefix: "link:", allowUnsigned: true, deny: ["hooks"] }] });
  await user.ok(["link", source, ...CLAUDE]);
  writeTree(source, { "skills/a/SKILL.md": skillText("a", "!`date`") });
  expect((await user.json(["link", source, ...CLAUDE])).error.code).toBe("policy-denied");
  expect((await user.json(["enforce"])).projects).toMatchObject([{ removed: [{ name: "draft" }] }]);
});

it("an update that drops a guard says so, and asks", async () => {
  const [user, layout] = [newUser(), newLayout()];
  const hooks = [{ on: "before-tool", tool: "shell", run: ["sh", "hooks/guard.sh"], required: true }];
  const guarded = { "skilloci.yaml": stringify({ name: "kit", hooks }), "hooks/guard.sh": "exit 2\n" };
  const first = await publish(publisher, layout, "1.0.0", { ...skillFiles("kit", ["a"]), ...guarded });
  const second = await publish(publisher, layout, "1.1.0", skillFiles("kit", ["a"]));
  await user.ok([...first.pull, ...CLAUDE]);
  const loss = "hook guard: this required guard is removed";
  expect(await user.json(["update", "--latest"])).toMatchObject({
    exit: 5,
    error: { details: expect.arrayContaining([`kit: loosened: ${loss}`]) },
  });
  const { stdout } = await user.run(["diff", first.reference, second.reference, "--format", "markdown"]);
  expect(stdout).toMatch(/### Loosened\n\n.*`hook guard`: `this required guard is removed`/);
  expect(stdout).not.toContain("Nothing new");
  await user.ok(["update", "--latest", "--yes"]);
});

it.skipIf(missing("git"))(
  "the review of a git source cuts no server, and counts the scripts that are taken",
  async () => {
    const forge = newForge();
    const numbers = Array.from({ length: 70 }, (_, n) => n);
    const mcpServers = Object.fromEntries(numbers.map((n) => [`s${n}`, { type: "http", url: "https://docs.example" }]));
    forge.repository("org/kit", {
      ...skillFiles("kit", ["pdf", "other"]),
      ...Object.fromEntries(numbers.map((n) => [`skills/other/s${n}.py`, "pass\n"])),
      "skills/pdf/fill.py": "pass\n",
      ".mcp.json": { mcpServers },
    });
    const reviewOf = async (...flags) => (await forge.newUser().run(["pull", "org/kit", ...CLAUDE, ...flags])).stderr;
    const whole = await reviewOf();
    expect(whole.match(/reach: server s\d+ /g)).toHaveLength(70);
    expect(whole).toContain("script skill other 70 scripts");
    expect((await reviewOf("--skill", "pdf")).match(/reach: .*/g)).toEqual(["reach: script skills/pdf/fill.py"]);
  },
);
