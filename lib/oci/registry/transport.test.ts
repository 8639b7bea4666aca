import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { rootCertificates } from "node:tls";
import { describe, expect, test } from "vitest";
import { artifactOf, blobOf, failureOf, fakeTarget } from "../../../test/support/artifacts.ts";
import { newCertificate, PROXIED_HOST } from "../../../test/support/certificates.ts";
import { dockerConfig } from "../../../test/support/credential-helper.ts";
import { registryError, serve } from "../../../test/support/http.ts";
import { missing } from "../../../test/support/programs.ts";
import { startProxy } from "../../../test/support/proxy.ts";
import { scratch, testContext } from "../../../test/support/scratch.ts";
import { describeBytes } from "../manifest.ts";
import { listRepositories, usingTarget } from "../open.ts";
import { originOf } from "./client.ts";
import { nextUrl } from "./connection.ts";
import { askedWait } from "./retry.ts";

/** Answers with these in turn, then as usual. */
function first(...replies) {
  return (request, answer) => {
    const reply = replies.shift() ?? answer;
    return typeof reply === "function" ? reply(request, answer) : reply;
  };
}
const drop = ({ socket }) => void socket.destroy();

test.each([
  ["ghcr.io", {}, "https://ghcr.io"],
  ["ghcr.io:443", {}, "https://ghcr.io"],
  ["docker.io", {}, "https://registry-1.docker.io"],
  ["r.test:5000", { plainHttp: true }, "http://r.test:5000"],
  ["localhost:5000", {}, "http://localhost:5000"],
  ["[::1]:5000", {}, "http://[::1]:5000"],
  ["127.0.0.1.r.test", {}, "https://127.0.0.1.r.test"],
  ["localhost:5000", { plainHttp: false }, "https://localhost:5000"],
  ["localhost:5000", { caFile: "ca.pem" }, "https://localhost:5000"],
])("%s with %j is %s", (host, settings, origin) => {
  expect(originOf(host, settings).origin).toBe(origin);
});

describe("retries", () => {
  test("passes 408, 429, 5xx, a dropped connection and a body cut short", async () => {
    const { fake, target } = await fakeTarget();
    const { manifest } = await artifactOf("a").pushTo(target, "1.0.0");
    fake.quirks.intercept = first({ status: 408 }, { status: 429 }, { status: 502 }, drop, (_, answer) => ({
      ...answer(),
      cut: 0.5,
    }));
    expect(await target.resolve("1.0.0")).toEqual(manifest);
  });

  test("gives up with the registry's reason", async () => {
    const { fake, target } = await fakeTarget({ intercept: () => registryError(503, "UNAVAILABLE", "maintenance") });
    await expect(target.tags()).rejects.toMatchObject({
      code: "registry-error",
      message: expect.stringMatching(/503.*maintenance/),
    });
    expect(fake.requests).toHaveLength(11);
  });

  test("fails at once on a long wait, and says how long", async () => {
    const { fake, target } = await fakeTarget({
      intercept: () => ({ status: 429, headers: { "retry-after": "3600" } }),
    });
    expect((await failureOf(target.tags())).hint).toContain("60 minutes");
    expect(fake.requests).toHaveLength(1);
  });

  test("reads the wait from seconds or a date", () => {
    expect(askedWait("2")).toBe(2000);
    expect(askedWait("Mon, 01 Jan 2001 00:00:00 GMT")).toBe(0);
    expect(askedWait("Fri, 01 Jan 2100 00:00:00 GMT")).toBeGreaterThan(60_000);
    expect(askedWait(undefined)).toBeUndefined();
    expect(askedWait("soon")).toBeUndefined();
  });

  test.each([false, true])("resumes a download that breaks or stalls (server ignores Range: %s)", async (noRanges) => {
    const { fake, open, repo } = await fakeTarget({ noRanges, redirectBlobs: false });
    const { descriptor, bytes } = blobOf("a", 500_000);
    repo.blobs.set(descriptor.digest, bytes);
    fake.quirks.intercept = first(
      (_, answer) => ({ ...answer(), cut: 0.3, stall: true }),
      (_, answer) => ({ ...answer(), cut: 0.6 }),
    );
    expect((await buffer(open({ stall: 200 }).fetch(descriptor))).equals(bytes)).toBe(true);
    expect(fake.requests[1].headers.range).toBe("bytes=150000-");
  });

  test("passes a chunked body that ends early", async () => {
    const cut = ({ socket }) =>
      void socket.end("HTTP/1.1 200 OK\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n9\r\n{");
    const { fake, target } = await fakeTarget({ intercept: first(cut) });
    expect(await target.tags()).toEqual([]);
    expect(fake.requests).toHaveLength(2);
  });

  test("says what to check when nothing listens", async () => {
    const { fake, target } = await fakeTarget();
    fake.stop();
    await expect(target.tags()).rejects.toMatchObject({
      code: "network",
      hint: expect.stringContaining("HTTPS_PROXY"),
    });
  });
});

describe("redirects", () => {
  test("keep credentials on the registry's origin and drop them elsewhere", async () => {
    const { fake, target } = await fakeTarget({ auth: "basic", redirectBlobs: true, uploadElsewhere: true });
    const { blob } = await artifactOf("a").pushTo(target);
    fake.quirks.intercept = first(({ url }) => ({ status: 308, headers: { location: `${url.pathname}?moved` } }));
    expect(await buffer(target.fetch(blob.descriptor))).toEqual(blob.bytes);
    expect(fake.elsewhere.requests.map(({ method }) => method)).toEqual(expect.arrayContaining(["PUT", "GET"]));
    expect(fake.elsewhere.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  });

  test("send an upload's body again", async () => {
    const { target, repo } = await fakeTarget({
      intercept: ({ method, rawUrl }, answer) =>
        method === "PUT" && !rawUrl.endsWith("&again")
          ? { status: 307, headers: { location: `${rawUrl}&again` } }
          : answer(),
    });
    const { descriptor, bytes } = blobOf("a");
    await target.push(descriptor, bytes);
    expect(repo.blobs.get(descriptor.digest)).toEqual(bytes);
  });

  test("end", async () => {
    const { target } = await fakeTarget({ intercept: () => ({ status: 302, headers: { location: "/again" } }) });
    await expect(target.tags()).rejects.toThrow("more than 10 times");
  });

  test("never step down from HTTPS, and see through a default port", () => {
    const from = new URL("https://r.test:443/v2/x");
    for (const location of ["http://r.test/x", "file:///x", "https://["])
      expect(() => nextUrl(location, from)).toThrow("not HTTPS");
    expect(nextUrl("https://r.test/y", from).origin).toBe(from.origin);
  });

  test("keep a signed query out of errors", async () => {
    const { fake, target } = await fakeTarget({ redirectBlobs: true });
    const { blob } = await artifactOf("a").pushTo(target);
    fake.quirks.intercept = ({ url }, answer) => (url.pathname === "/storage" ? { status: 403 } : answer());
    await expect(buffer(target.fetch(blob.descriptor))).rejects.toThrow(/403 to GET \/storage$/);
  });
});

describe("what the registry says", () => {
  test("is shown with its detail, bounded and without control characters", async () => {
    const { fake, target } = await fakeTarget({
      intercept: () => registryError(400, "BAD", "no\x1b[2J\nway", { why: "quota" }),
    });
    await expect(target.tags()).rejects.toThrow('BAD: no [2J way: {"why":"quota"}');
    fake.quirks.intercept = () => ({ status: 400, body: `<html>${"x".repeat(1_000_000)}` });
    expect((await failureOf(target.tags())).message.length).toBeLessThan(600);
  });

  test("in a Warning header is shown once", async () => {
    const { target } = await fakeTarget({
      intercept: () => ({ status: 404, headers: { warning: ['299 - "old, soon gone"', '299 - "b"'] } }),
    });
    await target.tags();
    await target.tags();
    expect(target.context.warnings).toEqual([
      expect.stringMatching(/says: old, soon gone$/),
      expect.stringMatching(/says: b$/),
    ]);
  });
});

describe.skipIf(missing("openssl"))("TLS and proxies", () => {
  test("an unknown authority, a bad file and a plain server each get their own hint", async () => {
    const tls = newCertificate();
    const { open } = await fakeTarget({ tls });
    expect(await open({ caFile: tls.caFile }).tags()).toEqual([]);
    expect((await failureOf(open({ plainHttp: false }).tags())).hint).toContain("--ca-file");
    expect((await failureOf(open({ caFile: tls.keyFile }).tags())).message).toContain("no PEM certificate");
    expect((await failureOf((await fakeTarget()).open({ plainHttp: false }).tags())).hint).toContain("--plain-http");
  });

  test("a CA file adds to NODE_EXTRA_CA_CERTS", async () => {
    const tls = newCertificate();
    const { open } = await fakeTarget({ tls });
    expect(await open({ caFile: newCertificate().caFile, env: { NODE_EXTRA_CA_CERTS: tls.caFile } }).tags()).toEqual(
      [],
    );
  });

  test.each([
    ["https", "http", "HTTPS_PROXY", "CONNECT"],
    ["https", "https", "https_proxy", "CONNECT"],
    ["http", "http", "HTTP_PROXY", "PUT"],
  ])("reaches an %s registry through an %s proxy with a password", async (scheme, proxyScheme, variable, method) => {
    const tls = newCertificate();
    const { fake, open } = await fakeTarget({ tls: scheme === "https" && tls });
    const proxy = await startProxy({ password: "s3 cret", tls: proxyScheme === "https" && tls });
    const host = `${PROXIED_HOST}:${fake.port}`;
    const via = (password) =>
      open({
        name: `${host}/x`,
        caFile: tls.caFile,
        plainHttp: scheme === "http",
        env: { [variable]: `${proxyScheme}://me:${password}@localhost:${proxy.port}` },
      });
    await artifactOf("a").pushTo(via("s3%20cret"), "1.0.0");
    expect(proxy.seen).toContain(`${method} ${host}`);
    expect(fake.repository("x").tags.size).toBe(1);
    const error = await failureOf(via("wrong-s3cret").tags());
    expect(error).toMatchObject({
      code: "network",
      hint: expect.stringContaining("password"),
      message: expect.not.stringContaining("s3cret"),
    });
  });

  test("loopback and NO_PROXY bypass the proxy", async () => {
    const { fake, open } = await fakeTarget();
    const proxy = await startProxy();
    expect(await open({ env: { HTTP_PROXY: proxy.host } }).tags()).toEqual([]);
    // This spelling of 127.0.0.1 is not exempt by itself.
    const options = { name: `[::ffff:7f00:1]:${fake.port}/x`, plainHttp: true };
    expect(await open({ ...options, env: { HTTP_PROXY: proxy.host, NO_PROXY: "*" } }).tags()).toEqual([]);
    expect(proxy.seen).toEqual([]);
    await expect(open({ ...options, env: { HTTP_PROXY: proxy.host } }).tags()).rejects.toThrow("502");
  });
});

test("a blob that is itself a web page is read", async () => {
  const { target, repo } = await fakeTarget();
  const bytes = Buffer.from("<!doctype html><title>A report</title>");
  const descriptor = describeBytes("application/octet-stream", bytes);
  repo.blobs.set(descriptor.digest, bytes);
  expect(await buffer(target.fetch(descriptor))).toEqual(bytes);
});

describe("with timeouts", () => {
  const timeouts = { silence: 20_000, total: 300 };
  const tagsAt = (host, options = {}) =>
    usingTarget(`${host}/team/skills`, testContext(), { timeouts, ...options }, (target) => target.tags());

  test("nothing is tried twice", async () => {
    const { host, requests } = await serve(() => ({ status: 503 }));
    await expect(tagsAt(host, { timeouts: { ...timeouts, total: 20_000 } })).rejects.toThrow("503");
    expect(requests).toHaveLength(1);
  });

  test("a credential helper that waits is given up", async () => {
    const { host } = await serve(() => ({ status: 401, headers: { "www-authenticate": "Basic" } }));
    const bin = scratch({ "docker-credential-locked": `#!${process.execPath}\nsetInterval(() => {}, 1000);` });
    chmodSync(join(bin, "docker-credential-locked"), 0o755);
    const context = testContext({ env: { PATH: bin, DOCKER_CONFIG: dockerConfig({ credsStore: "locked" }) } });
    const options = { timeouts: { silence: 2000, total: 60_000 } };
    await expect(usingTarget(`${host}/team/skills`, context, options, (target) => target.tags())).rejects.toThrow(
      "did not answer within 2 seconds",
    );
  });

  test("a server that never answers, never ends or never shakes hands is given up", async () => {
    const silent = await serve(() => undefined);
    const endless = await serve(() => ({ body: { tags: [] }, cut: 0.5, stall: true }));
    const mute = createServer((socket) => socket.resume()).listen(0, "127.0.0.1");
    await once(mute, "listening");
    for (const { host } of [silent, endless]) await expect(tagsAt(host)).rejects.toThrow("did not answer in time");
    const caFile = join(scratch({ "ca.pem": rootCertificates[0] }), "ca.pem");
    await expect(tagsAt(`127.0.0.1:${mute.address().port}`, { caFile })).rejects.toThrow("did not answer in time");
    // It closes only once our socket has.
    await once(mute.close(), "close");
  });
});

test("repositories are listed by whole segments across pages, where the registry offers it", async () => {
  const { host } = await serve(({ url }) =>
    url.searchParams.has("last")
      ? { body: { repositories: ["team-b/c", "team/d/e", "team/../x"] } }
      : { headers: { link: '</v2/_catalog?last=a>; rel="next"' }, body: { repositories: ["team/a"] } },
  );
  expect(await listRepositories(`${host}/team/`, testContext(), {})).toEqual([`${host}/team/a`, `${host}/team/d/e`]);
  expect(await listRepositories((await serve(() => ({ status: 403 }))).host, testContext(), {})).toBeUndefined();
});
