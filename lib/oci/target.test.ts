import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { beforeAll, describe, expect, test } from "vitest";
import { artifactOf, blobOf, fakeTarget, referrerOf, SIGNATURE_TYPE } from "../../test/support/artifacts.ts";
import { startRegistry } from "../../test/support/docker-registry.ts";
import { MODES } from "../../test/support/fake-registry-modes.ts";
import { memoryTarget } from "../../test/support/memory-target.ts";
import { missing } from "../../test/support/programs.ts";
import { scratch, testContext } from "../../test/support/scratch.ts";
import { withCache } from "./cache.ts";
import { openTarget } from "./open.ts";

const open = (repository) => openTarget(repository, testContext(), { write: true });

describe("memory", () => contract(memoryTarget));
describe("layout", () => contract(() => open("oci:layout")));
describe("archive", () => contract(() => open(`oci-archive:${join(scratch(), "a.tar")}`)));
describe("cache", () => contract(async () => withCache((await fakeTarget()).target, testContext())));
describe.skipIf(missing("docker-registry"))("docker-registry", () =>
  contract(async () => open(`${(await startRegistry()).host}/team/skills`)),
);
describe.each(Object.entries(MODES))("the fake as %s", (_, mode) =>
  contract(
    async () => (await fakeTarget({ ...mode, refuseCustomTypes: false })).target,
    !mode.immutable,
    !mode.chunkedReplies,
  ),
);

function contract(create, tagsMove = true, statesLength = true) {
  let target = null;
  beforeAll(async () => {
    target = await create();
    return () => target.close();
  });

  test("starts empty", async () => {
    const { digest, blob } = artifactOf("absent");
    expect(await target.resolve("1.0.0")).toBeUndefined();
    expect(await target.resolve(digest)).toBeUndefined();
    expect(await target.exists(blob.descriptor)).toBe(false);
    expect([await target.tags(), await target.referrers(digest)]).toEqual([[], []]);
    await expect(buffer(target.fetch(blob.descriptor))).rejects.toMatchObject({ code: "registry-not-found" });
  });

  test("gives back a streamed blob, and does not read it for a second push", async () => {
    const { descriptor, bytes } = blobOf("streamed", 300_000);
    let reads = 0;
    async function* content() {
      reads++;
      yield* [bytes.subarray(0, 100_000), bytes.subarray(100_000)];
    }
    await target.push(descriptor, content);
    await target.push(descriptor, content);
    expect(reads).toBe(1);
    expect(await target.exists(descriptor)).toBe(true);
    expect((await buffer(target.fetch(descriptor))).equals(bytes)).toBe(true);
    const fetchAs = (size) => buffer(target.fetch({ ...descriptor, size }));
    await expect(fetchAs(descriptor.size - 1)).rejects.toMatchObject({ code: "digest-mismatch" });
    // With no stated length, too few bytes may be a reply that was cut short.
    await expect(fetchAs(descriptor.size + 1)).rejects.toMatchObject({
      code: statesLength ? "digest-mismatch" : "network",
    });
  });

  test("keeps manifests by digest and by tag, twice without harm", async () => {
    const artifact = artifactOf("tagged", { annotations: { note: "größe ≠ length" } });
    await artifact.pushTo(target);
    expect(await target.tags()).toEqual([]);
    for (const tag of ["1.0.0", "1.0.0", "stable"]) await artifact.pushTo(target, tag);
    for (const name of [artifact.digest, "1.0.0"]) expect(await target.resolve(name)).toEqual(artifact.manifest);
    expect(await buffer(target.fetch(artifact.manifest.descriptor))).toEqual(artifact.manifest.bytes);
    expect((await target.tags()).sort()).toEqual(["1.0.0", "stable"]);
  });

  test(tagsMove ? "moves a tag and keeps the old manifest" : "reports an immutable tag as taken", async () => {
    const old = await artifactOf("old").pushTo(target, "latest");
    const next = artifactOf("next");
    const moving = next.pushTo(target, "latest");
    await (tagsMove ? moving : expect(moving).rejects.toMatchObject({ code: "version-taken" }));
    expect(await target.resolve("latest")).toEqual((tagsMove ? next : old).manifest);
    expect(await target.resolve(old.digest)).toEqual(old.manifest);
  });

  test("lists every referrer once, though they arrive together", async () => {
    const subject = await artifactOf("subject").pushTo(target);
    const signatures = ["a", "b", "c", "a"].map((seed) => referrerOf(subject, seed));
    await Promise.all(signatures.map((signature) => signature.pushTo(target)));
    const listed = await target.referrers(subject.digest);
    expect(listed).toHaveLength(3);
    for (const [index, seed] of ["a", "b", "c"].entries()) {
      expect(listed).toContainEqual({
        ...signatures[index].manifest.descriptor,
        artifactType: SIGNATURE_TYPE,
        annotations: { seed },
      });
    }
  });

  test("stores nothing under a digest that the bytes do not match", async () => {
    for (const { descriptor } of [blobOf("claimed"), artifactOf("claimed").manifest]) {
      const wrong = blobOf("other", descriptor.size).bytes;
      await expect(target.push(descriptor, wrong)).rejects.toMatchObject({ code: "digest-mismatch" });
      expect(await target.exists(descriptor)).toBe(false);
    }
  });
}
