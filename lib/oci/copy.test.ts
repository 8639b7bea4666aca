import { expect, test } from "vitest";
import { artifactOf, blobOf, fakeTarget, referrerOf } from "../../test/support/artifacts.ts";
import { memoryTarget } from "../../test/support/memory-target.ts";
import { scratch, testContext } from "../../test/support/scratch.ts";
import { copy as copyOperation } from "../operations/copy.ts";
import { copy, copyReferrers } from "./copy.ts";
import { encodeIndex, parseManifest, referrersTag } from "./manifest.ts";

test("copies an index's children before the index", async () => {
  const source = memoryTarget();
  const children = [await artifactOf("a").pushTo(source), await artifactOf("b").pushTo(source)];
  const index = encodeIndex({ manifests: children.map(({ manifest }) => manifest.descriptor) });
  const { target, repo } = await fakeTarget();
  await copy(source, target, index);
  expect([...repo.manifests.keys()]).toEqual([...children.map(({ digest }) => digest), index.descriptor.digest]);
  expect(repo.tags.size).toBe(0);
});

test("copies an index's entry of an unknown type as a blob", async () => {
  const [source, { descriptor, bytes }] = [memoryTarget(), blobOf("notes")];
  await source.push(descriptor, bytes);
  const destination = memoryTarget();
  await copy(source, destination, encodeIndex({ manifests: [descriptor] }));
  expect(await destination.exists(descriptor)).toBe(true);
});

test("writes no manifest when a blob is missing", async () => {
  const { target, repo } = await fakeTarget();
  await expect(copy(memoryTarget(), target, artifactOf("a").manifest)).rejects.toMatchObject({
    code: "registry-not-found",
  });
  expect(repo.manifests.size).toBe(0);
});

test("copies referrers of referrers, and skips an entry that is gone", async () => {
  const { target: source, repo } = await fakeTarget();
  const subject = await artifactOf("subject").pushTo(source);
  const report = await referrerOf(subject, "report").pushTo(source);
  const signature = await referrerOf(report).pushTo(source);
  repo.manifests.delete((await referrerOf(subject, "deleted").pushTo(source)).digest);
  const destination = memoryTarget();
  expect(await copyReferrers(source, destination, subject.digest)).toEqual([report.digest, signature.digest]);
  expect(await destination.referrers(report.digest)).toMatchObject([{ digest: signature.digest }]);
});

test("joins cosign's older signatures with those at the destination", async () => {
  const [source, destination] = [memoryTarget(), memoryTarget()];
  const { digest } = artifactOf("subject");
  const tag = `${referrersTag(digest)}.sig`;
  await artifactOf("ours").pushTo(source, tag);
  await artifactOf("theirs").pushTo(destination, tag);
  for (const _ of [1, 2]) await copyReferrers(source, destination, digest);
  expect(parseManifest(await destination.resolve(tag)).layers).toEqual([
    blobOf("ours").descriptor,
    blobOf("theirs").descriptor,
  ]);
});

async function published() {
  const { fake, target, open } = await fakeTarget();
  const artifact = await artifactOf("a", { annotations: { "org.opencontainers.image.version": "1.0.0" } }).pushTo(
    target,
    "1.0.0",
  );
  const signature = await referrerOf(artifact).pushTo(target);
  const { env } = testContext();
  const run = (destination, options) =>
    copyOperation({ source: target.name, destination, env, cwd: scratch(), ...options });
  return { fake, artifact, signature, run, other: open({ name: `${fake.host}/other` }) };
}

test("the operation writes the tag last", async () => {
  const { fake, artifact, signature, run, other } = await published();
  expect(await run(other.name)).toMatchObject({ digest: artifact.digest, tag: "1.0.0", referrers: [signature.digest] });
  expect(fake.lines().findLast((line) => !/^(GET|HEAD)/.test(line))).toBe("PUT /v2/other/manifests/1.0.0");
});

test("the operation moves a taken version only by force, and other tags freely", async () => {
  const { artifact, run, other } = await published();
  for (const tag of ["1.0.0", "latest"]) await artifactOf("b").pushTo(other, tag);
  await expect(run(other.name)).rejects.toMatchObject({ code: "version-taken" });
  expect(await other.resolve(artifact.digest)).toBeUndefined();
  await run(`${other.name}:latest`);
  await run(other.name, { force: true });
  for (const tag of ["1.0.0", "latest"]) expect(await other.resolve(tag)).toEqual(artifact.manifest);
});

test.each([":2.0.0", ":^1"])("the operation refuses the destination %s", async (selector) => {
  const { run, other } = await published();
  await expect(run(other.name + selector)).rejects.toMatchObject({ code: "invalid-input" });
});
