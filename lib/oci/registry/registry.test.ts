import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { artifactOf, blobOf, failureOf, fakeTarget } from "../../../test/support/artifacts.ts";
import { MODES } from "../../../test/support/fake-registry-modes.ts";
import { registryError } from "../../../test/support/http.ts";
import { copy } from "../copy.ts";

const artifact = artifactOf("a");
const { descriptor, bytes } = artifact.blob;
const methods = (fake) => fake.requests.map(({ method }) => method);

describe("uploads", () => {
  test("are HEAD, POST and one PUT", async () => {
    const { fake, target } = await fakeTarget();
    await target.push(descriptor, bytes);
    expect(methods(fake)).toEqual(["HEAD", "POST", "PUT"]);
  });

  test.each([
    ["before", ["HEAD", "POST", "PUT", "HEAD", "POST", "PUT"]],
    ["after", ["HEAD", "POST", "PUT", "HEAD"]],
  ])("start again from HEAD when the PUT fails %s it took effect", async (when, expected) => {
    const { fake, target } = await fakeTarget();
    fake.quirks.intercept = (request, answer) => {
      if (fake.requests.length !== 3) return answer();
      if (when === "after") answer();
      request.socket.destroy();
    };
    await target.push(descriptor, bytes);
    expect(methods(fake)).toEqual(expected);
  });

  test("to a repository that must be created first say so", async () => {
    const { fake, open } = await fakeTarget(MODES.ecr);
    const error = await failureOf(artifact.pushTo(open({ name: `${fake.host}/other` })));
    expect(error).toMatchObject({ code: "registry-not-found", hint: expect.stringContaining("created first") });
  });

  test.each([
    [{}, 0],
    [{ mount: false }, 2],
    [{ mount: "fails" }, 2],
    [{ oneScopeOnly: true }, 2],
  ])("mount where they can: %j", async (quirks, uploads) => {
    const { fake, target, open } = await fakeTarget({ auth: "bearer", ...quirks });
    await artifact.pushTo(target);
    fake.requests.length = 0;
    await copy(target, open({ name: `${fake.host}/other` }), artifact.manifest);
    expect(fake.repository("other").blobs.size).toBe(2);
    expect(fake.lines().filter((line) => line.startsWith("PUT /v2/other/blobs"))).toHaveLength(uploads);
  });
});

describe("downloads", () => {
  test("run eight at once", async () => {
    const { fake, target, repo } = await fakeTarget();
    const blobs = [..."abcdefgh"].map((seed) => blobOf(seed));
    for (const blob of blobs) repo.blobs.set(blob.descriptor.digest, blob.bytes);
    const held = [];
    fake.quirks.intercept = async (_, answer) => {
      await new Promise((release) => held.push(release) === 8 && held.map((each) => each()));
      return answer();
    };
    expect(await Promise.all(blobs.map((blob) => buffer(target.fetch(blob.descriptor))))).toEqual(
      blobs.map((blob) => blob.bytes),
    );
  });

  test("stop at the descriptor's size, or 4 MiB for a manifest, though the body goes on", async () => {
    const { target } = await fakeTarget({
      intercept: () => ({ body: Buffer.alloc(5_000_000), chunked: true, cut: 1, stall: true }),
    });
    await expect(buffer(target.fetch(descriptor))).rejects.toMatchObject({ code: "digest-mismatch" });
    await expect(target.resolve("1.0.0")).rejects.toMatchObject({ code: "limit-exceeded" });
  });

  test("believe no digest header", async () => {
    const other = artifactOf("other");
    const { target } = await fakeTarget({
      intercept: () => ({ headers: { "docker-content-digest": artifact.digest }, body: other.manifest.bytes }),
    });
    await expect(target.resolve(artifact.digest)).rejects.toMatchObject({ code: "digest-mismatch" });
    expect(await target.resolve("1.0.0")).toEqual(other.manifest);
  });

  test("call a sign-in page what it is", async () => {
    const { target } = await fakeTarget({
      intercept: () => ({ headers: { "content-type": "text/html" }, body: "<html>" }),
    });
    await expect(target.resolve(artifact.digest)).rejects.toMatchObject({ code: "registry-error" });
  });

  test("do not take a real 403 for a missing tag", async () => {
    const { fake, target } = await fakeTarget();
    await artifact.pushTo(target, "1.0.0");
    fake.quirks.intercept = ({ line }, answer) =>
      line.includes("manifests") ? registryError(403, "DENIED") : answer();
    await expect(target.resolve("1.0.0")).rejects.toMatchObject({ code: "registry-auth" });
  });
});

describe("manifests", () => {
  test("of a refused type get the registry's detail and the flag", async () => {
    const { target } = await fakeTarget(MODES.gitlab);
    expect(await failureOf(artifact.pushTo(target))).toMatchObject({
      message: expect.stringContaining("unknown media type: application/vnd.example.v1"),
      hint: expect.stringContaining("--shape image"),
    });
  });

  test("are sent again when a blob that was just uploaded is not seen yet", async () => {
    const refusals = [registryError(400, "DIGEST_INVALID"), registryError(400, "MANIFEST_BLOB_UNKNOWN")];
    const { target, repo } = await fakeTarget({
      intercept: ({ line }, answer) => (/PUT.*manifests/.test(line) && refusals.pop()) || answer(),
    });
    await artifact.pushTo(target);
    expect([refusals, [...repo.manifests.keys()]]).toEqual([[], [artifact.digest]]);
  });

  test("report a refused move as taken, whatever the registry calls it", async () => {
    const { target } = await fakeTarget({ immutable: registryError(403, "DENIED") });
    await artifactOf("a").pushTo(target, "1.0.0");
    await expect(artifactOf("b").pushTo(target, "1.0.0")).rejects.toMatchObject({ code: "version-taken" });
  });

  test("count as tagged when an immutable tag was written but the answer was lost", async () => {
    const { fake, target } = await fakeTarget(MODES.ecr);
    await artifact.pushTo(target);
    fake.quirks.intercept = (request, answer) => {
      const reply = answer();
      return reply.status === 201 ? void request.socket.destroy() : reply;
    };
    await target.tag(artifact.manifest, "1.0.0");
    expect(methods(fake).slice(-3)).toEqual(["PUT", "PUT", "GET"]);
  });
});

describe("tags", () => {
  test("are read through opaque cursors", async () => {
    const { fake, target } = await fakeTarget({ pageSize: 2 });
    for (const tag of "edcba") await artifact.pushTo(target, tag);
    fake.requests.length = 0;
    expect(await target.tags()).toEqual([..."edcba"]);
    expect(fake.requests).toHaveLength(3);
  });

  test.each([
    [2500, "honours", 3],
    [2000, "honours", 3],
    [1000, "ignores", 2],
    [999, "honours", 1],
  ])("are all read, %i of them, from a registry that sends no Link and %s `last`", async (amount, use, requests) => {
    const all = Array.from({ length: amount }, (_, index) => `1.0.${index}`).sort();
    const intercept = ({ url: { searchParams } }) => {
      const start = use === "honours" ? all.indexOf(searchParams.get("last")) + 1 : 0;
      return { body: { tags: all.slice(start, start + Number(searchParams.get("n"))) } };
    };
    const { fake, target } = await fakeTarget({ intercept });
    expect(await target.tags()).toEqual(all);
    expect(fake.requests).toHaveLength(requests);
  });

  test("may be null, and a page on another origin gets no credentials", async () => {
    const { fake, target } = await fakeTarget({ auth: "basic" });
    fake.quirks.intercept = ({ url, headers }, answer) => {
      if (url.origin !== fake.origin) return { body: { tags: ["b", "../x"] } };
      return headers.authorization
        ? { headers: { link: `</prev>; rel="prev", <${fake.elsewhere.origin}/more>; rel=next` }, body: { tags: null } }
        : answer();
    };
    expect(await target.tags()).toEqual(["b"]);
    expect(fake.elsewhere.requests[0].headers.authorization).toBeUndefined();
  });

  test.each([0, 1])("that loop or never end are refused (%i)", async (step) => {
    let page = 0;
    const intercept = () => ({ headers: { link: `<?p=${page++ * step}>; rel="next"` }, body: { tags: [] } });
    await expect((await fakeTarget({ intercept })).target.tags()).rejects.toThrow("does not end");
  });
});
