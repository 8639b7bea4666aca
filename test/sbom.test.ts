import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Version } from "@cyclonedx/cyclonedx-library/Spec";
import { JsonStrictValidator } from "@cyclonedx/cyclonedx-library/Validation";
import { beforeAll, describe, expect, it } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { newForge } from "./support/git.ts";
import { gitRepository, sourceWith } from "./support/mcp-bundles.ts";
import { startNpmRegistry } from "./support/npm-registry.ts";
import { execute, missing } from "./support/programs.ts";
import { startPythonIndex } from "./support/python-index.ts";
import { scratch, skillText, writeTree } from "./support/scratch.ts";

const problemsOf = (text) => new JsonStrictValidator(Version.v1dot6).validate(text);
const named = ({ components }, name) => components.find((component) => component.name === name);

/** An offline database for osv-scanner, with a made-up advisory for each package. */
function advisories(packages) {
  const folder = scratch();
  for (const [id, ecosystem, name, version] of packages) {
    const advisory = {
      id,
      modified: "2026-01-01T00:00:00Z",
      affected: [{ package: { ecosystem, name }, versions: [version] }],
    };
    const cwd = join(folder, "osv-scanner", ecosystem);
    writeTree(cwd, { [`${id}.json`]: JSON.stringify(advisory) });
    execFileSync("python3", ["-m", "zipfile", "-c", "all.zip", `${id}.json`], { cwd });
  }
  return folder;
}

describe.skipIf(missing("npm", "uv", "python3", "git"))("sbom", { timeout: 120_000 }, () => {
  const reference = `oci:${scratch()}:1.0.0`;
  let [npm, index, publisher, text, commit, digest] = [];

  beforeAll(async () => {
    [npm, index] = [await startNpmRegistry(), await startPythonIndex()];
    const repository = gitRepository();
    commit = repository.commit({ "package.json": '{"name":"from-git","version":"2.0.0"}' });
    await npm.publish({ name: "@deep/leaf", version: "1.2.3" }, {});
    await npm.publish({ name: "middle", version: "1.0.0", dependencies: { "@deep/leaf": "^1" } }, {});
    await npm.publish(
      { name: "demo", version: "1.0.0", dependencies: { middle: "^1", "from-git": repository.url } },
      {},
    );
    index.publish({ name: "py-leaf", version: "0.9", code: "" });
    index.publish({ name: "py-demo", version: "1.0", code: "", requires: ["py-leaf"] });
    const mcpServers = {
      node: { command: "npx", args: ["demo"], surface: false, installScripts: true },
      twin: { command: "npx", args: ["middle"], surface: false },
      python: { command: "uvx", args: ["py-demo"], surface: false },
      box: { command: "docker", args: ["run", `ghcr.io/org/box@sha256:${"a".repeat(64)}`], surface: false },
      remote: { url: "https://mcp.example.com/mcp?key=${KEY}", surface: false },
    };
    const source = sourceWith({});
    const about = {
      name: "tools",
      description: "Outils d'\u00e9quipe",
      license: "MIT OR Apache-2.0",
      homepage: "see the wiki",
    };
    writeTree(source, { "skilloci.yaml": JSON.stringify({ ...about, mcpServers }) });
    publisher = await newPublisher({ ...npm.env, ...index.env });
    await publisher.ok(["pin", source]);
    ({ digest } = await publisher.ok(["push", reference, source]));
    text = (await publisher.run(["sbom", reference])).stdout;
  }, 180_000);

  it("passes the strict validator of CycloneDX 1.6, and every reference leads somewhere", async () => {
    expect(await problemsOf(text)).toBeNull();
    expect(await problemsOf(text.replace('"library"', '"shelf"'))).not.toBeNull();
    const { metadata, components, dependencies } = JSON.parse(text);
    const refs = [metadata.component, ...components].map((component) => component["bom-ref"]);
    expect(dependencies.map(({ ref }) => ref)).toEqual([...new Set(refs)]);
    expect(refs).toEqual(expect.arrayContaining(dependencies.flatMap(({ dependsOn }) => dependsOn)));
  });

  it("lists parts, licences, and each package with its purl and hash", () => {
    const sbom = JSON.parse(text);
    const licenses = [{ expression: "MIT OR Apache-2.0" }];
    expect(sbom.metadata.component).toMatchObject({
      name: "tools",
      version: "1.0.0",
      licenses,
      hashes: [{ content: digest.slice(7) }],
    });
    expect(named(sbom, "skill:notes").licenses).toEqual(licenses);
    expect(named(sbom, "server:remote").externalReferences[0].url).toBe("https://mcp.example.com/mcp");
    expect(named(sbom, "@deep/leaf")).toMatchObject({
      purl: "pkg:npm/%40deep/leaf@1.2.3",
      hashes: [{ alg: "SHA-512", content: hash("sha512", npm.releases.get("@deep/leaf/-/leaf-1.2.3.tgz").tarball) }],
    });
    expect(named(sbom, "py-leaf")).toMatchObject({
      purl: "pkg:pypi/py-leaf@0.9",
      hashes: [{ alg: "SHA-256", content: hash("sha256", index.releases.get("py_leaf-0.9-py3-none-any.whl").bytes) }],
    });
    expect(named(sbom, "from-git").hashes).toEqual([{ alg: "SHA-1", content: commit }]);
    expect(named(sbom, "ghcr.io/org/box")).toMatchObject({ type: "container", hashes: [{ content: "a".repeat(64) }] });
    expect(sbom.dependencies).toContainEqual({
      ref: "pkg:npm/middle@1.0.0",
      dependsOn: ["pkg:npm/%40deep/leaf@1.2.3"],
    });
  });

  it("names the origin and licence of each part of a composed bundle", async () => {
    const forge = newForge();
    const plugin = {
      ".claude-plugin/plugin.json": { name: "kit", license: "MIT" },
      "skills/scan/SKILL.md": skillText("scan"),
    };
    const { first } = forge.repository("owner/kit", plugin);
    const [author, composed] = [await forge.newPublisher(), `oci:${scratch()}:1.0.0`];
    const manifest = { name: "company", license: "Apache-2.0", sources: [{ from: "github:owner/kit" }] };
    const source = scratch({ "skilloci.yaml": JSON.stringify(manifest), "skills/own/SKILL.md": skillText("own") });
    await author.ok(["pin", source]);
    await author.ok(["push", composed, source]);
    const { sbom } = await author.ok(["sbom", composed]);
    expect(await problemsOf(JSON.stringify(sbom))).toBeNull();
    expect(named(sbom, "kit").properties).toContainEqual({ name: "skilloci:commit", value: first });
    expect(named(sbom, "skill:scan")).toMatchObject({
      licenses: [{ expression: "MIT" }],
      properties: [{ name: "skilloci:origin", value: "github:owner/kit" }],
    });
    expect(named(sbom, "skill:own").licenses).toEqual([{ expression: "Apache-2.0" }]);
    const { purl } = (await author.ok(["sbom", "owner/kit"])).sbom.metadata.component;
    expect(decodeURIComponent(purl)).toMatch(`vcs_url=git+https://github.com/owner/kit@${first}`);
    expect((await author.run(["inspect", composed])).stdout).toMatch(/skill:scan +\(from github:owner\/kit\) Use when/);
  });

  it("gives the same bytes for a copy, for another user, and in a file", async () => {
    const [user, copy] = [newUser(), `oci-archive:${join(scratch(), "copy.tar")}`];
    await user.ok(["copy", reference, copy]);
    await user.ok(["sbom", copy, "--key", publisher.publicKey, "--output", "out/tools.cdx.json"]);
    expect(readFileSync(join(user.project, "out/tools.cdx.json"), "utf8")).toBe(text);
    expect((await user.json(["sbom", copy, "--key", (await newPublisher()).publicKey])).exit).toBe(3);
  });

  it("describes a lockfile, without the parts that it leaves out", async () => {
    const user = newUser({ ...npm.env, ...index.env });
    expect((await user.json(["sbom"])).exit).toBe(2);
    const other = `oci:${scratch()}:2.0.0`;
    const manifest = JSON.stringify({ name: "other", license: "See LICENSE.txt" });
    await publisher.ok(["push", other, scratch({ "skilloci.yaml": manifest, "skills/b/SKILL.md": skillText("b") })]);
    const flags = ["--key", publisher.publicKey, "--harness", "claude", "--yes"];
    await user.ok(["pull", reference, ...flags, "--exclude", "server:node,server:python"]);
    await user.ok(["pull", other, ...flags]);
    const { stdout } = await user.run(["sbom", "--offline"]);
    expect(await problemsOf(stdout)).toBeNull();
    const sbom = JSON.parse(stdout);
    expect(named(sbom, "other").licenses).toEqual([{ license: { name: "See LICENSE.txt" } }]);
    const listed = ["tools", "middle", "demo", "py-leaf"].filter((name) => named(sbom, name));
    expect(listed).toEqual(["tools", "middle"]);
  });

  it.skipIf(missing("osv-scanner"))("lets osv-scanner find an advisory in a transitive package", async () => {
    const cwd = scratch({ "tools.cdx.json": text });
    async function scan(npmVersion, pythonVersion) {
      const database = advisories([
        ["TEST-1", "npm", "@deep/leaf", npmVersion],
        ["TEST-2", "PyPI", "py-leaf", pythonVersion],
      ]);
      const env = { HOME: cwd, OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY: database };
      const { code, stdout, stderr } = await execute(
        "osv-scanner",
        ["scan", "source", "--offline", "--lockfile", "tools.cdx.json"],
        { cwd, env },
      );
      return { code, found: [...new Set(stdout.match(/TEST-\d/g))].sort(), stderr };
    }
    expect(await scan("1.2.3", "0.9")).toMatchObject({ code: 1, found: ["TEST-1", "TEST-2"] });
    expect(await scan("1.2.2", "0.8")).toMatchObject({ code: 0, found: [] });
  });
});
