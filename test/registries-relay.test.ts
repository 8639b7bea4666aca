// The real docker-registry, behind a relay that misbehaves as hosted registries and proxies do.
import { beforeAll, describe, expect, it } from "vitest";
import { describeBytes } from "../lib/oci/manifest.ts";
import { readBlob } from "../lib/oci/read.ts";
import { Registry } from "../lib/oci/registry/registry.ts";
import { copy } from "../lib/operations/copy.ts";
import { verify } from "../lib/operations/verify.ts";
import { failureOf } from "./support/artifacts.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { freePort, startRegistry } from "./support/docker-registry.ts";
import { serve, serveInFront } from "./support/http.ts";
import { newLayout } from "./support/kit.ts";
import { missing } from "./support/programs.ts";
import { roundTrip, source } from "./support/round-trip.ts";
import { testContext } from "./support/scratch.ts";

describe.skipIf(missing("docker-registry"))("behind a relay", () => {
  let [registry, publisher] = [];
  beforeAll(async () => {
    [registry, publisher] = await Promise.all([startRegistry(), newPublisher()]);
  });

  const closed = async () => ({ origin: `http://127.0.0.1:${await freePort()}` });
  const refusing = () => serve(() => ({ status: 403, body: "<html>Blocked</html>" }));
  const limited = () => serve(() => ({ status: 429, headers: { "retry-after": "60" } }));

  it.each([
    [303, "closed", closed],
    [303, "refusing", refusing],
    [303, "rate-limited", limited],
    [307, "rate-limited", limited],
  ])("push, pull and verify pass when /referrers/ gives a %i to a website that is %s", async (status, name, start) => {
    const { origin } = await start();
    const relay = await serveInFront(registry.port, ({ url }) =>
      url.pathname.includes("/referrers/")
        ? { status, headers: { location: `${origin}/-${url.pathname}` } }
        : undefined,
    );
    const repository = `${relay.host}/${name}-${status}/skills`;
    const { env, project } = await roundTrip(publisher, repository);
    await verify({ env, cwd: project, reference: `${repository}:1.0.0`, key: publisher.publicKey });
    expect(relay.requests.filter(({ line }) => line.includes("/referrers/"))).not.toHaveLength(0);
  });

  it("a signature that is cut short, with no length stated, is fetched again and never passes for none", async () => {
    const { digest, signature } = await publisher.ok(["push", `${registry.host}/cut/skills:1.0.0`, source]);
    const get = (path) =>
      fetch(`http://${registry.host}${path}`, {
        headers: { accept: "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json" },
      });
    const manifest = `/v2/cut/skills/manifests/${signature.digest}`;
    const { layers } = await (await get(manifest)).json();
    const paths = [
      `/v2/cut/skills/manifests/${digest.replace(":", "-")}`,
      manifest,
      `/v2/cut/skills/blobs/${layers[0].digest}`,
    ];
    let [cutPath, cuts] = [];
    const relay = await serveInFront(registry.port, async ({ url, socket }) => {
      if (url.pathname !== cutPath || cuts-- <= 0) return undefined;
      const text = await (await get(cutPath)).text();
      socket.end(`HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n${text.slice(0, text.length / 2)}`);
      return "answered";
    });
    const reference = `${relay.host}/cut/skills:1.0.0`;
    for (const path of paths) {
      [cutPath, cuts] = [path, 1];
      await verify({ env: newUser().env, reference, key: publisher.publicKey });
      expect(cuts, path).toBeLessThan(0);
      cuts = 1;
      const copied = await copy({ env: newUser().env, source: reference, destination: newLayout() });
      expect(copied.referrers, path).toEqual([signature.digest]);
    }
    [cutPath, cuts] = [paths[0], Infinity];
    const target = new Registry(`${relay.host}/cut/skills`, testContext(), { timing: { backoff: 1, stall: 30_000 } });
    expect(await failureOf(target.referrers(digest))).toMatchObject({ code: "network", exitCode: 6 });
    await target.close();
  });
});

it.each([200, 404, 307])("a reply of status %i that drips is given up", async (status) => {
  const { host } = await serve(({ url }, response) => {
    if (url.pathname === "/elsewhere") return { status: 404 };
    response.writeHead(status, { location: "/elsewhere" });
    const timer = setInterval(() => response.write("{"), 20);
    response.on("close", () => clearInterval(timer));
  });
  const target = new Registry(`${host}/team/skills`, testContext(), { timing: { backoff: 1, stall: 500 } });
  const failure = await failureOf(readBlob(target, describeBytes("text/plain", Buffer.alloc(100_000)), 100_000));
  expect(failure.message).toMatch(status === 307 ? /answered 404/ : /it sent only \d+ bytes/);
  await target.close();
});
