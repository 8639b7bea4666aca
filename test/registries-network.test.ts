import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { newCertificate } from "./support/certificates.ts";
import { command, newPublisher, newUser } from "./support/cli.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { startFakeRegistry } from "./support/fake-registry.ts";
import { registryError, serve } from "./support/http.ts";
import { execute, missing } from "./support/programs.ts";
import { roundTrip, source } from "./support/round-trip.ts";
import { scratch, writeTree } from "./support/scratch.ts";

const publisher = await newPublisher();
const pull = (reference) => ["pull", reference, "--key", publisher.publicKey, "--harness", "claude"];
const PAGE = { headers: { "content-type": "text/html" }, body: "<!doctype html><title>Sign in</title>" };

describe("a proxy that answers 200 with a web page", async () => {
  const fake = await startFakeRegistry();
  const reference = `${fake.host}/team/skills:1.0.0`;
  await publisher.ok(["push", reference, source]);
  const answering = (isBlocked, page = PAGE) => {
    fake.quirks.intercept = (request, answer) => (isBlocked(request) ? page : answer());
  };
  const refused = { exit: 6, error: { message: expect.stringContaining("web page") } };

  test("for blobs is not taken for a missing signature", async () => {
    answering(({ line }) => line.includes("/blobs/"));
    expect(await newUser().json(pull(reference))).toMatchObject(refused);
  });

  test("for a layer is not taken for a damaged bundle", async () => {
    const { blobs } = fake.repository("team/skills");
    answering(({ line }) => blobs.get(line.split("/").pop())?.[0] === 0x1f, { body: PAGE.body });
    expect(await newUser().json(pull(reference))).toMatchObject(refused);
  });

  test.each([
    ["a page", PAGE],
    ["nothing", {}],
  ])("with %s for the tag's PUT is no push", async (_, page) => {
    answering(({ line }) => /^PUT .*\/manifests\/1\.0\.0$/.test(line), page);
    expect(await publisher.json(["push", `${fake.host}/other/skills:1.0.0`, source])).toMatchObject({ exit: 6 });
    expect(fake.repository("other/skills").tags.has("1.0.0")).toBe(false);
  });

  test("for login stores nothing", async () => {
    answering(() => true);
    const env = { DOCKER_CONFIG: scratch() };
    const login = () => newUser(env).json(["login", fake.host, "-u", "dev", "--password-stdin"], { input: "secret" });
    expect(await login()).toMatchObject(refused);
    expect(existsSync(join(env.DOCKER_CONFIG, "config.json"))).toBe(false);
    answering(() => false);
    expect((await login()).exit).toBe(0);
  });
});

test("a redirect to a host with its own anonymous tokens works, and our credentials do not follow", async () => {
  const behind = await startFakeRegistry();
  await publisher.ok(["push", `${behind.host}/team/skills:1.0.0`, source]);
  const tokens = await serve(({ url }) => ({ body: { token: `anonymous ${url.searchParams.get("scope")}` } }));
  behind.requests.length = 0;
  behind.quirks.intercept = ({ headers }, answer) =>
    headers.authorization === "Bearer anonymous repository:team/skills:pull"
      ? answer()
      : { status: 401, headers: { "www-authenticate": `Bearer realm="${tokens.origin}/token"` } };
  const front = await startFakeRegistry({
    auth: "basic",
    intercept({ rawUrl }, answer) {
      const reply = answer();
      return reply.status === 401 ? reply : { status: 307, headers: { location: behind.origin + rawUrl } };
    },
  });

  await newUser(front.env).ok(pull(`${front.host}/team/skills:1.0.0`));
  const sentTo = ({ requests }) => [...new Set(requests.map(({ headers }) => headers.authorization?.split(" ")[0]))];
  expect(sentTo(front)).toEqual([undefined, "Basic"]);
  expect(sentTo(behind)).toEqual([undefined, "Bearer"]);
  expect(sentTo(tokens)).toEqual([undefined]);
});

test("1.5 seconds of 429 with Retry-After: 0 are waited out", async () => {
  let until;
  const { host } = await serve(() => {
    until ??= Date.now() + 1500;
    const busy = { ...registryError(429, "TOOMANYREQUESTS"), headers: { "retry-after": "0" } };
    return Date.now() < until ? busy : { body: { tags: ["1.0.0"] } };
  });
  expect(await newUser().run(["versions", `${host}/team/skills`])).toMatchObject({ code: 0, stdout: "1.0.0\n" });
});

describe.skipIf(missing("docker-registry", "openssl"))("with the real registry", () => {
  describe("a private authority is trusted", () => {
    let tls, user, versions;
    beforeAll(async () => {
      tls = newCertificate();
      const { host } = await startRegistry({ tls });
      await publisher.ok(["push", `${host}/team/skills:1.0.0`, source, "--ca-file", tls.caFile]);
      user = newUser();
      writeTree(user.env.SKILLOCI_HOME, { "config.yaml": `registries: { "${host}": { plainHttp: false } }` });
      versions = ["versions", `${host}/team/skills`];
    });

    test("from SSL_CERT_FILE and SSL_CERT_DIR, and not without", async () => {
      expect(await user.json(versions)).toMatchObject({ exit: 6, error: { code: "network" } });
      await user.ok(versions, { env: { SSL_CERT_FILE: tls.caFile } });
      await user.ok(versions, { env: { SSL_CERT_DIR: scratch({ "ours.pem": tls.cert, "folder/x": "" }) } });
    });

    const BUNDLE = "/etc/ssl/certs/ca-certificates.crt";
    test.skipIf(missing("unshare", "mount"))("from the system's store", async () => {
      // The store is replaced for this one process, in a mount namespace of its own.
      const script = `mount --bind "$0" ${BUNDLE} && exec "$@"`;
      const args = ["--map-root-user", "--mount", "sh", "-c", script, tls.caFile, ...command, ...versions];
      expect(await execute("unshare", args, { env: user.env })).toMatchObject({ code: 0, stdout: "1.0.0\n" });
    });
  });

  test("a client certificate and an authority are read from certs.d", async () => {
    const [tls, clients] = [newCertificate(), newCertificate()];
    const { host } = await startRegistry({ tls, clients });
    const holding = (files) => ({
      DOCKER_CONFIG: scratch(
        Object.fromEntries(
          Object.entries({ "ca.crt": tls.cert, ...files }).map(([name, text]) => [`certs.d/${host}/${name}`, text]),
        ),
      ),
    });
    const windowsText = (pem) => `\uFEFF${String(pem).replaceAll("\n", "\r\n")}`;
    const env = holding({ "client.cert": windowsText(clients.cert), "client.key": windowsText(clients.key) });
    await roundTrip(publisher, `${host}/team/skills`, { env });

    const failure = async (files) => {
      const { exit, error } = await newUser(holding(files)).json(["versions", `${host}/team/skills`]);
      return `${exit} ${error.message} ${error.hint}`;
    };
    expect(await failure({})).toMatch(/^6 .*client certificate/);
    expect(await failure({ "client.cert": clients.cert })).toMatch(/^2 .*has no .*client\.key/);
    expect(await failure({ "client.cert": clients.cert, "client.key": tls.key })).toMatch(/^2 .*cannot be used with/);
  });
});

test.skipIf(missing("openssl"))("a client certificate goes to the token service, and not to storage", async () => {
  const [tls, client] = [newCertificate(), newCertificate()];
  const shown = {};
  const host = (name, reply) =>
    serve(
      (request) => {
        shown[name] = request.socket.getPeerCertificate().subject !== undefined;
        return reply(request);
      },
      { ...tls, requestCert: true },
    );
  const tokens = await host("tokens", () => ({ body: { token: "ours" } }));
  const storage = await host("storage", () => ({ body: { tags: ["1.0.0"] } }));
  const registry = await host("registry", ({ headers }) =>
    headers.authorization
      ? { status: 307, headers: { location: storage.origin } }
      : { status: 401, headers: { "www-authenticate": `Bearer realm="${tokens.origin}"` } },
  );
  const user = newUser();
  writeTree(join(user.home, ".docker/certs.d", registry.host), {
    "ca.crt": tls.cert,
    "me.cert": client.cert,
    "me.key": client.key,
  });
  await user.ok(["versions", `${registry.host}/team/skills`]);
  expect(shown).toEqual({ registry: true, tokens: true, storage: false });
});
