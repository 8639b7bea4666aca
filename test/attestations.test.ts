import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { newCosign } from "./support/cosign.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { newKey } from "./support/key-pair.ts";
import { execute, missing } from "./support/programs.ts";
import { scratch, skillText, snapshot, writeTree } from "./support/scratch.ts";
import { IDENTITY, ISSUER, startSigstore } from "./support/sigstore.ts";
import { newTeammate } from "./support/team.ts";
import { startVault } from "./support/vault.ts";

const SOURCE = { "skilloci.yaml": "name: tools\n", "skills/review/SKILL.md": skillText("review") };
const TYPES = ["cyclonedx", "slsaprovenance1"];
const newLayout = () => `oci:${scratch()}:1.0.0`;
async function newAuthor(files = SOURCE, env = {}) {
  const { key, pub } = newKey();
  return { ...(await newTeammate(files, { SKILLOCI_KEY: key, ...env })), publicKey: pub };
}
const buildsOf = async (user, reference) =>
  (await user.ok(["inspect", reference])).attestations.flatMap(({ build }) => build ?? []);

describe.skipIf(missing("cosign", "docker-registry", "git"))(
  "cosign verify-attestation",
  { timeout: 120_000 },
  async () => {
    const sigstore = await startSigstore();
    afterAll(sigstore.stop);
    const cosign = newCosign();
    async function predicateOf(type, reference, flags) {
      const { payload } = JSON.parse(await cosign.ok("verify-attestation", "--type", type, ...flags, reference));
      return JSON.parse(Buffer.from(payload, "base64")).predicate;
    }
    const byKey = (key) => ["--key", key, "--insecure-ignore-tlog", "--trusted-root", "no-root.json"];

    it("accepts both from a key, also after a copy through an archive, and from no other key", async () => {
      const { host } = await startRegistry();
      const github = { GITHUB_SERVER_URL: "https://github.com", GITHUB_REPOSITORY: "org/tools", GITHUB_RUN_ID: "7" };
      const author = await newAuthor(SOURCE, github);
      await author.git("remote", "add", "origin", "https://x-access-token:hunter2@github.com/org/tools.git");
      const [first, second] = ["first", "second"].map((name) => `${host}/${name}/tools:1.0.0`);
      await author.ok(["push", first, "--attest"]);
      const archive = `oci-archive:${join(scratch(), "tools.tar")}`;
      await author.ok(["copy", first, archive]);
      await author.ok(["copy", archive, second]);

      const [sbom, provenance] = await Promise.all(
        TYPES.map((type) => predicateOf(type, second, byKey(author.publicKey))),
      );
      expect(sbom).toEqual((await author.ok(["sbom", second])).sbom);
      const gitCommit = (await author.git("rev-parse", "HEAD")).trim();
      expect(provenance).toMatchObject({
        buildDefinition: {
          externalParameters: { source: { clean: true } },
          resolvedDependencies: [{ uri: "git+https://github.com/org/tools.git", digest: { gitCommit } }],
        },
        runDetails: { metadata: { invocationId: "https://github.com/org/tools/actions/runs/7/attempts/1" } },
      });
      expect(JSON.stringify(provenance)).not.toMatch(/hunter2|x-access-token/);
      await expect(predicateOf(TYPES[0], second, byKey((await newPublisher()).publicKey))).rejects.toThrow();
    });

    it.skipIf(missing("vault"))("accepts both from a key in the real Vault", async () => {
      const author = newUser(await startVault({ team: "ecdsa-p256" }));
      const key = ["--key", "hashivault://team"];
      const { stdout } = await execute("cosign", ["public-key", ...key], { env: author.env });
      const flags = byKey(join(scratch({ "team.pub": stdout }), "team.pub"));
      const reference = `${(await startRegistry()).host}/kms/tools:1.0.0`;
      await author.ok(["push", reference, scratch(SOURCE), "--attest", ...key]);
      expect((await predicateOf(TYPES[0], reference, flags)).specVersion).toBe("1.6");
      expect(await predicateOf(TYPES[1], reference, flags)).toHaveProperty("runDetails.builder.id");
    });

    it("accepts both from a keyless identity, against @sigstore/mock", async () => {
      const reference = `${(await startRegistry()).host}/keyless/tools:1.0.0`;
      const author = newUser(sigstore.githubEnv);
      const push = ["push", reference, scratch(SOURCE), "--attest", ...sigstore.flags];
      await author.ok(push);
      const who = [
        "--trusted-root",
        sigstore.rootFile,
        "--certificate-identity",
        IDENTITY,
        "--certificate-oidc-issuer",
        ISSUER,
      ];
      expect((await predicateOf(TYPES[0], reference, who)).specVersion).toBe("1.6");
      expect(await predicateOf(TYPES[1], reference, who)).toHaveProperty("runDetails.builder.id");
      expect((await author.ok(push)).attestations).toMatchObject([{ created: false }, { created: false }]);
    });
  },
);

describe.skipIf(missing("git"))("push --attest", { timeout: 120_000 }, () => {
  it("keeps the digest, and changes nothing the second time, however large the SBOM", async () => {
    const skills = Array.from({ length: 600 }, (_, n) => [`skills/skill-${n}/SKILL.md`, skillText(`skill-${n}`)]);
    const author = await newAuthor({ ...SOURCE, ...Object.fromEntries(skills) });
    const folder = scratch();
    const push = (...flags) => author.ok(["push", `oci:${folder}:1.0.0`, ...flags]);
    const { digest } = await push();
    expect(await push("--attest")).toMatchObject({ digest, attestations: [{ created: true }, { created: true }] });
    const before = snapshot(folder);
    expect(Object.values(before).some((file) => file.length > 256 * 1024 && file.includes("dsseEnvelope"))).toBe(true);
    await author.commit();
    expect(await push("--attest")).toMatchObject({
      changed: false,
      attestations: [{ created: false }, { created: false }],
    });
    expect(snapshot(folder)).toEqual(before);
  });

  it("says that the tree was dirty, and adds the clean commit once there is one", async () => {
    const [author, reference] = [await newAuthor(), newLayout()];
    appendFileSync(join(author.project, "skills/review/SKILL.md"), "More.\n");
    expect((await author.run(["push", reference, "--attest"])).stderr).toContain("not committed");
    expect((await author.run(["inspect", reference])).stdout).toMatch(/commit \w{40}, dirty/);
    await author.commit();
    await author.ok(["push", reference, "--attest"]);
    expect((await buildsOf(author, reference)).map(({ clean }) => clean).sort()).toEqual([false, true]);
  });

  it.each([
    ["an untracked file", "extra.md", []],
    [
      "an edit that git was told to overlook",
      "SKILL.md",
      ["update-index", "--assume-unchanged", "skills/review/SKILL.md"],
    ],
  ])("counts %s as dirty", async (_, file, gitArgs) => {
    const files = { ...SOURCE, "skilloci.yaml": "name: tools\nlint: { allow: [stray-file] }\n" };
    const [author, reference] = [await newAuthor(files), newLayout()];
    if (gitArgs.length > 0) await author.git(...gitArgs);
    appendFileSync(join(author.project, "skills/review", file), "Packed, and in no commit.\n");
    await author.ok(["push", reference, "--attest"]);
    expect(await buildsOf(author, reference)).toMatchObject([{ clean: false }]);
  });

  it("counts a source in an ignored folder as dirty", async () => {
    const [author, reference] = [await newAuthor({ ".gitignore": "built/\n" }), newLayout()];
    writeTree(join(author.project, "built/tools"), SOURCE);
    await author.ok(["push", reference, "built/tools", "--attest"]);
    expect(await buildsOf(author, reference)).toMatchObject([{ clean: false }]);
  });

  it("names the source's folder, and no commit outside a repository", async () => {
    const nested = Object.entries(SOURCE).map(([path, text]) => [`plugins/tools/${path}`, text]);
    const [author, inside, outside] = [await newAuthor(Object.fromEntries(nested)), newLayout(), newLayout()];
    await author.git("remote", "add", "upstream", "git@example.com:org/tools.git");
    await author.ok(["push", inside, "plugins/tools", "--attest"]);
    await author.ok(["push", outside, scratch(SOURCE), "--attest"]);
    expect(await buildsOf(author, inside)).toMatchObject([
      { repository: "ssh://example.com/org/tools.git", path: "plugins/tools", clean: true },
    ]);
    expect(await buildsOf(author, outside)).toEqual([{}]);
    expect((await author.json(["push", newLayout(), "plugins/tools", "--attest", "--unsigned"])).exit).toBe(2);
  });

  it("is shown by inspect as verified only for the signer that was named", async () => {
    const [author, other, reference] = [await newAuthor(), await newPublisher(), newLayout()];
    await author.ok(["push", reference, "--attest"]);
    await other.ok(["sign", reference]);
    const verified = async (...flags) =>
      (await other.ok(["inspect", reference, ...flags])).attestations.map((one) => one.verified);
    expect(await verified("--key", author.publicKey)).toEqual([true, true]);
    expect(await verified("--key", other.publicKey)).toEqual([false, false]);
    expect(await verified()).toEqual([false, false]);
    expect((await other.run(["inspect", reference])).stdout).toMatch(/skill:review +Use when a task needs review/);
  });
});
