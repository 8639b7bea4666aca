import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { describeBytes, encodeIndex, encodeManifest } from "../lib/oci/manifest.ts";
import { usingTarget } from "../lib/oci/open.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { tarOf } from "./support/foreign.ts";
import { scratch, skillText, snapshot, testContext } from "./support/scratch.ts";

// Built from each format's published description. None of the tools that write them is run.
const SKILL = { "SKILL.md": skillText("review"), "scripts/check.sh": "#!/bin/sh\necho checked\n" };
const IMAGE = { config: "oci.image.config.v1+json", layer: "oci.image.layer.v1.tar+gzip" };
const DRAFT = {
  artifactType: "application/vnd.agentskills.skill.v1",
  config: "agentskills.skill.config.v1+json",
  layer: "agentskills.skill.content.v1.tar+gzip",
  root: "review/",
  annotations: { "io.agentskills.skill.name": "review", "org.opencontainers.image.version": "1.0.0" },
};
const FORMATS = {
  "the Agent Skills draft": DRAFT,
  "the Agent Skills draft, hyphenated": {
    ...DRAFT,
    artifactType: "application/vnd.agent-skills.skill.v1",
    layer: "agent-skills.skill.content.v1.tar+gzip",
  },
  "an Agent Package skill": {
    artifactType: "application/vnd.agentpackage.skill.v1",
    config: "agentpackage.config.v1+json",
    layer: "agentpackage.skill.payload.v1.tar+gzip",
    root: "payload/",
  },
  "an Agent Package plugin": {
    artifactType: "application/vnd.agentpackage.plugin.v1",
    config: "agentpackage.config.v1+json",
    layer: "agentpackage.plugin.payload.v1.tar+gzip",
    root: "payload/skills/review/",
    beside: {
      "payload/plugin.json":
        '{"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", "name": "review"}',
    },
  },
  "a ToolHive skill": {
    ...IMAGE,
    artifactType: "dev.toolhive.skills.v1",
    annotations: { "dev.toolhive.skills.name": "review", "dev.toolhive.skills.version": "1.0.0" },
    platforms: ["amd64", "arm64"],
  },
  "a ToolHive plugin": {
    ...IMAGE,
    artifactType: "dev.toolhive.plugins.v1",
    root: "skills/review/",
    beside: { ".claude-plugin/plugin.json": '{"name": "review"}' },
    platforms: ["amd64", "arm64"],
  },
  Grimoire: {
    config: "oci.empty.v1+json",
    layer: "grimoire.artifact.layer.v1.tar",
    root: "review/",
    annotations: { "com.grimoire.kind": "skill" },
  },
  skillimage: { ...IMAGE, root: "./", annotations: { "io.skillimage.status": "published" } },
  "skillimage's own profile": {
    config: "redhat.agentskill.config.v1+json",
    layer: "redhat.agentskill.layer.v1.tar+gzip",
  },
  skr: {
    config: "agentskills.skill.config.v1+json",
    layer: "agentskills.skill.layer.v1+tar+gzip",
    annotations: { "com.skr.version": "1.0.0" },
  },
};

const publisher = await newPublisher();

/** Writes the artifact to a new layout as 1.0.0, and returns its reference. */
async function publish({ artifactType, annotations, root = "", beside, links = [], platforms, index, ...types }) {
  const files = [...Object.entries(SKILL).map(([name, text]) => [root + name, text]), ...Object.entries(beside ?? {})];
  const entries = files.map(([name, text]) => ({ name, text, mode: text.startsWith("#!") ? 0o755 : 0o644 }));
  const tar = await tarOf([...entries, ...links]);
  const repository = `oci:${scratch()}`;
  await usingTarget(repository, testContext(), { write: true }, async (target) => {
    const store = async ({ descriptor, bytes }) => target.push(descriptor, bytes).then(() => descriptor);
    const blob = (type, bytes) => store({ descriptor: describeBytes(`application/vnd.${type}`, bytes), bytes });
    const layers = [await blob(types.layer, types.layer.endsWith("gzip") ? gzipSync(tar) : tar)];
    const images = [];
    for (const architecture of platforms ?? [undefined]) {
      const config = await blob(types.config, Buffer.from(JSON.stringify({ architecture })));
      const image = encodeManifest({ artifactType, config, layers, annotations });
      const platform = architecture && { architecture, os: "linux" };
      images.push({ image, entry: { ...(await store(image)), annotations, platform } });
    }
    const manifests = images.map(({ entry }) => entry);
    const top = platforms || index ? encodeIndex({ artifactType: index ?? artifactType, manifests }) : images[0].image;
    await store(top);
    await target.tag(top, "1.0.0");
  });
  return `${repository}:1.0.0`;
}

async function publishSigned(format) {
  const reference = await publish(format);
  await publisher.ok(["sign", reference]);
  return reference;
}

const pull = (user, reference, trust = ["--key", publisher.publicKey]) =>
  user.json(["pull", reference, ...trust, "--harness", "claude"]);

describe("another tool's artifact", () => {
  it.each(Object.entries(FORMATS))("is installed and verified: %s", async (_, format) => {
    const user = newUser();
    expect(await pull(user, await publishSigned(format))).toMatchObject({ exit: 0 });
    const home = format.beside?.[".claude-plugin/plugin.json"] ? ".agents/skilloci/review" : ".claude";
    expect(snapshot(join(user.project, home, "skills/review"))).toEqual(snapshot(scratch(SKILL)));
    const { bundles } = JSON.parse(readFileSync(join(user.project, "skilloci.lock.json"), "utf8"));
    expect(Object.keys(bundles)).toEqual(["review"]);
    await user.ok(["verify", "--offline"]);
  });

  it.each(["dev.toolhive.skills.requires", "com.skr.dependencies"])(
    "names the others that it requires: %s",
    async (key) => {
      const reference = await publish({ ...DRAFT, annotations: { [key]: '["ghcr.io/acme/a:1","ghcr.io/acme/b"]' } });
      const { code, stderr } = await newUser().run(["pull", reference, "--allow-unsigned", "--harness", "claude"]);
      expect([code, stderr]).toEqual([0, expect.stringContaining("requires ghcr.io/acme/a:1, ghcr.io/acme/b,")]);
    },
  );

  it("can be inspected, shows drift, and is removed whole", async () => {
    const user = newUser();
    const before = snapshot(user.project);
    const reference = await publishSigned(FORMATS["a ToolHive skill"]);
    const shown = { format: "foreign", name: "review", version: "1.0.0", contents: { skills: ["review"] } };
    expect(await user.ok(["inspect", reference])).toMatchObject(shown);
    await pull(user, reference);
    writeFileSync(join(user.project, ".claude/skills/review/SKILL.md"), "edited");
    expect((await user.json(["verify"])).exit).toBe(4);
    await user.ok(["remove", "review", "--force"]);
    expect(snapshot(user.project)).toEqual(before);
  });

  it("needs a signature, or an explicit choice to do without", async () => {
    const [user, reference] = [newUser(), await publish(DRAFT)];
    expect(await pull(user, reference)).toMatchObject({ exit: 3, error: { code: "unsigned" } });
    expect(await pull(user, reference, ["--allow-unsigned"])).toMatchObject({ exit: 0 });
  });

  it.each([
    [
      "a link",
      { ...DRAFT, links: [{ name: "review/more", type: "symlink", linkname: "../.." }] },
      { code: "bad-artifact" },
    ],
    ["a container image", IMAGE, { code: "unsupported-format" }],
    [
      "a collection, naming its members",
      {
        ...DRAFT,
        index: "application/vnd.agentskills.collection.v1",
        annotations: { "io.agentskills.skill.ref": "registry.example/review:1.0.0" },
      },
      { code: "unsupported-format", details: ["registry.example/review:1.0.0"] },
    ],
  ])("is refused before any write: %s", async (_, format, error) => {
    const user = newUser();
    const before = snapshot(user.project);
    expect(await pull(user, await publishSigned(format))).toMatchObject({ error });
    expect(snapshot(user.project)).toEqual(before);
  });
});
