import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { beforeAll, describe, expect, test } from "vitest";
import { bundleManifest, CONFIG_TYPES, describeLayer } from "../lib/bundle/layout.ts";
import { NO_COMPONENTS } from "../lib/bundle/model.ts";
import { NO_PINS } from "../lib/bundle/pins.ts";
import { describeBytes, encodeManifest } from "../lib/oci/manifest.ts";
import { usingTarget } from "../lib/oci/open.ts";
import { sha256 } from "../lib/support/digest.ts";
import { ensureSigned, loadSigning } from "../lib/trust/sign.ts";
import { dist, newPublisher, newUser } from "./support/cli.ts";
import { kitFiles, newLayout, publish } from "./support/kit.ts";
import { scratch, skillText, snapshot, testContext, writeTree } from "./support/scratch.ts";

const skilloci = createRequire(import.meta.url)(join(dist, "index.cjs"));
const SKILL = { name: "skills/a/SKILL.md", text: skillText("a") };
const listing = ({ name, text = "" }) => ({ path: name, size: Buffer.byteLength(text), sha256: sha256(text) });

let publisher;
let signing;
beforeAll(async () => {
  publisher = await newPublisher();
  signing = await loadSigning({}, testContext({ env: publisher.env }));
});

/** A validly signed artifact whose tar holds `entries` and whose inventory lists `listed`. */
async function forge({ entries = [], listed = entries, config = {}, tail = Buffer.alloc(0), layer }) {
  const tar = pack();
  for (const { text, ...header } of [SKILL, ...entries]) tar.entry(header, header.type ? undefined : text);
  tar.finalize();
  const content = layer ?? gzipSync(Buffer.concat([await buffer(tar), tail]));
  const files = [SKILL, ...listed]
    .map((file) => file.entry ?? listing(file))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const components = { ...NO_COMPONENTS, skills: [{ name: "a", path: "skills/a" }] };
  const document = {
    formatVersion: 1,
    name: "kit",
    version: "1.0.0",
    pins: NO_PINS,
    files,
    adapters: [],
    ...config,
    components: { ...components, ...config.components },
  };
  const configBytes = Buffer.from(JSON.stringify(document));
  const blobs = [
    describeBytes(CONFIG_TYPES.artifact, configBytes),
    describeLayer("artifact", "content", describeBytes("", content)),
  ];
  const manifest = encodeManifest(bundleManifest("artifact", document, blobs[0], [blobs[1]]));
  const [layout, context] = [newLayout(), testContext()];
  await usingTarget(layout, context, { write: true }, async (target) => {
    await target.push(blobs[0], configBytes);
    await target.push(blobs[1], content);
    await target.push(manifest.descriptor, manifest.bytes);
    await ensureSigned(target, manifest, signing, context);
    await target.tag(manifest, "1.0.0");
  });
  return `${layout}:1.0.0`;
}

const file = (name, text = "x") => ({ name, text });
const special = (type) => ({ entries: [{ name: "skills/a/odd", type, linkname: "SKILL.md" }] });
const huge = (count, size) =>
  Array.from({ length: count }, (_, index) => ({ entry: { path: `big/${index}`, size, sha256: sha256("") } }));

describe("a validly signed artifact", () => {
  const pull = async (user, recipe) =>
    skilloci.pull({
      cwd: user.project,
      env: user.env,
      reference: await forge(recipe),
      key: publisher.publicKey,
      harnesses: ["codex"],
    });

  test("that is well made installs, with unknown optional fields ignored", async () => {
    const user = newUser();
    await pull(user, { entries: [file("skills/a/b.md")], config: { later: true } });
    expect(readdirSync(join(user.project, ".agents/skills/a"))).toEqual(["SKILL.md", "b.md"]);
  });

  test.each([
    ["a `..` path", { entries: [file("skills/a/../../../out")] }, 3, "`..`"],
    ["an absolute path", { entries: [file("/skills/out")] }, 3, "absolute"],
    ["a backslash path", { entries: [file("skills/a/..\\..\\out")] }, 3, "Windows refuses"],
    ["a path into .git", { entries: [file("skills/a/.GIT/config")] }, 3, ".git"],
    ["a Windows device name", { entries: [file("skills/a/NUL.txt")] }, 3, "reserves"],
    ["a symbolic link", special("symlink"), 3, "symlink"],
    ["a hard link", special("link"), 3, "link"],
    ["a device", special("character-device"), 3, "device"],
    ["a pipe", special("fifo"), 3, "fifo"],
    ["a file twice in the tar", { entries: [SKILL], listed: [] }, 3, "twice"],
    ["a file twice in the inventory", { listed: [SKILL] }, 3, "collide"],
    ["a case collision", { entries: [file("skills/a/skill.md")] }, 3, "collide"],
    ["a folder case collision", { entries: [file("skills/A/b.md")] }, 3, "collide"],
    ["a Unicode collision", { entries: [file("skills/a/caf\u00e9"), file("skills/a/cafe\u0301")] }, 3, "collide"],
    ["a file that is also a folder", { entries: [file("skills/a/b"), file("skills/a/b/c")] }, 3, "collide"],
    ["a file missing from the tar", { listed: [file("skills/a/b")] }, 3, "lacks"],
    ["a file missing from the inventory", { entries: [file("skills/a/b")], listed: [] }, 3, "does not list"],
    ["other bytes", { entries: [file("skills/a/b", "y")], listed: [file("skills/a/b")] }, 3, "does not match"],
    [
      "other bytes in a large file",
      { entries: [file("big", "y".repeat(3e6))], listed: [file("big", "x".repeat(3e6))] },
      3,
      "does not match",
    ],
    [
      "a file past its declared size",
      { entries: [file("skills/a/b", "x".repeat(5e6))], listed: [file("skills/a/b")] },
      3,
      "another size",
    ],
    ["an archive that expands without end", { tail: Buffer.alloc(64e6) }, 3, "expands"],
    ["a layer that is no archive", { layer: Buffer.from("not gzip") }, 3, "not a tar+gzip"],
    ["a layer that is no tar", { layer: gzipSync("x".repeat(2000)) }, 3, "not a tar+gzip"],
    [
      "a skill named as a path",
      { config: { components: { skills: [{ name: "../a", path: "skills/a" }] } } },
      3,
      "skills.0.name",
    ],
    [
      "a command named as a path",
      { config: { components: { commands: [{ name: "../../a", path: SKILL.name }] } } },
      3,
      "`..`",
    ],
    ["a newer format", { config: { formatVersion: 2 } }, 2, "format version 2"],
    ["an unknown required feature", { config: { requiredFeatures: ["teleport"] } }, 2, "teleport"],
    ["a file past the limit", { listed: huge(1, 2 ** 31) }, 2, "the limit"],
    ["more bytes than the limit", { listed: huge(5, 2 ** 30) }, 2, "the limit"],
    ["more files than the limit", { listed: huge(200_001, 0) }, 2, "the limit"],
  ])("with %s is refused, and nothing is written", async (_, recipe, exitCode, cause) => {
    const user = newUser();
    const error = await pull(user, recipe).catch((thrown) => thrown);
    expect([error.exitCode, [error.message, ...error.details].join("\n")]).toEqual([
      exitCode,
      expect.stringContaining(cause),
    ]);
    expect([readdirSync(user.project), readdirSync(user.home)]).toEqual([[".git"], []]);
  });

  test("cannot put control sequences on the terminal", async () => {
    const text = "a\u001b]0;title\u0007\u009b2J\u202e\rb\nerror: forged";
    const reference = await forge({
      config: { description: text, components: { hooks: [{ on: "stop", shell: text }], tools: { [text]: "*" } } },
    });
    const user = newUser();
    for (const args of [
      ["inspect", reference],
      ["inspect", reference, "--json"],
      ["pull", reference, "--key", publisher.publicKey, "--harness", "claude"],
    ]) {
      const { code, stdout, stderr } = await user.run(args);
      expect([code, stdout]).toEqual([0, expect.stringContaining("title")]);
      expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
      expect(stdout + stderr).not.toMatch(/^error: forged/m);
    }
  });
});

describe("what a clone brings", () => {
  let release;
  beforeAll(async () => {
    release = await publish(publisher, newLayout(), "1.0.0", kitFiles("1.0.0"));
  });

  async function expectRefusal(tamper, exit) {
    const [user, outside] = [newUser(), scratch({ "victim/file": "precious" })];
    await user.ok([...release.pull, "--harness", "claude"]);
    writeTree(user.project, { "src/file": "precious", ".git/file": "precious" });
    const edit = (path, change) => {
      const document = JSON.parse(readFileSync(join(user.project, path), "utf8"));
      change(document);
      writeFileSync(join(user.project, path), JSON.stringify(document));
    };
    tamper({ project: user.project, outside, edit });
    const before = [snapshot(outside), snapshot(user.project)];
    expect((await user.json(["pull", "--harness", "codex", "--force"])).exit).toBe(exit);
    expect([snapshot(outside), snapshot(user.project)]).toEqual(before);
  }
  const claim = (path) => (receipt) => Object.assign(receipt.bundles.kit.files, { [path]: sha256("precious") });
  const journal = (project, path) =>
    writeTree(project, { ".skilloci/journal.json": JSON.stringify({ id: "0123abcd", steps: [{ path }], made: [] }) });

  test.each([
    [
      "a receipt that claims a file outside",
      ({ edit, outside }) => edit(".skilloci/receipt.json", claim(join(outside, "victim/file"))),
      2,
    ],
    ["a receipt that claims the project's source", ({ edit }) => edit(".skilloci/receipt.json", claim("src/file")), 2],
    [
      "a receipt that claims a file in .git",
      ({ edit }) => edit(".skilloci/receipt.json", claim(".claude/../.git/file")),
      2,
    ],
    [
      "a receipt that made a folder outside",
      ({ edit, outside }) => edit(".skilloci/receipt.json", ({ made }) => made.push(outside)),
      5,
    ],
    ["a journal that points outside", ({ project, outside }) => journal(project, join(outside, "victim")), 5],
    ["a journal that points into .git", ({ project }) => journal(project, ".git/hooks"), 5],
    [
      "a harness folder that links outside",
      ({ project, outside }) => symlinkSync(outside, join(project, ".agents")),
      5,
    ],
    [
      "a harness folder that links to nowhere outside",
      ({ project, outside }) => symlinkSync(join(outside, "new"), join(project, ".agents")),
      5,
    ],
    ["a harness folder that links into .git", ({ project }) => symlinkSync(".git", join(project, ".codex")), 5],
    [
      "a lockfile with a path for a name",
      ({ edit }) => edit("skilloci.lock.json", ({ bundles }) => Object.assign(bundles, { "../../x": bundles.kit })),
      2,
    ],
    [
      "a lockfile with an unknown field",
      ({ edit }) => edit("skilloci.lock.json", ({ bundles }) => Object.assign(bundles.kit, { onlyOn: "tuesdays" })),
      2,
    ],
    [
      "a lockfile with no signer",
      ({ edit }) => edit("skilloci.lock.json", ({ bundles }) => bundles.kit.signers.pop()),
      3,
    ],
    [
      "a lockfile with another version",
      ({ edit }) => edit("skilloci.lock.json", ({ bundles }) => Object.assign(bundles.kit, { version: "9.0.0" })),
      3,
    ],
  ])("%s is refused", (_, tamper, exit) => expectRefusal(tamper, exit));

  test("a link that stays inside is honoured", async () => {
    const user = newUser();
    writeTree(user.project, { "config/mcp.json": "{}\n" });
    mkdirSync(join(user.project, ".claude"));
    symlinkSync("../.agents/skills", join(user.project, ".claude/skills"));
    symlinkSync("config/mcp.json", join(user.project, ".mcp.json"));
    const before = snapshot(user.project);
    await user.ok([...release.pull, "--harness", "claude,codex"]);
    await user.ok(["verify"]);
    expect(snapshot(user.project)).toMatchObject({
      ".mcp.json": "<link>",
      "config/mcp.json": expect.stringContaining("kit-docs"),
    });
    await user.ok(["remove", "kit"]);
    expect(snapshot(user.project)).toEqual(before);
  });

  test("the launcher starts nothing that this user did not pull", async () => {
    const { code, stderr } = await newUser().run(["run", "server", sha256("planted"), "kit-docs"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("skilloci pull")]);
  });
});
