import { expect, test, vi } from "vitest";
import { artifactOf, failureOf, fakeTarget } from "../../../test/support/artifacts.ts";
import { authOf, dockerConfig } from "../../../test/support/credential-helper.ts";
import { IDENTITY_TOKEN, PASSWORD } from "../../../test/support/fake-registry-auth.ts";
import { registryError } from "../../../test/support/http.ts";
import { mergeScopes, parseChallenges } from "./challenge.ts";
import { checkedRealm } from "./token.ts";

const tokenRequests = (fake) =>
  [...fake.requests, ...fake.elsewhere.requests].filter(({ url }) => url.pathname === "/token");
const loggedInAs = (fake, entry) => ({ DOCKER_CONFIG: dockerConfig({ auths: { [fake.host]: entry } }) });

test("reads several challenges, in any case, with commas inside quotes", () => {
  expect(
    parseChallenges('BASIC realm="a \\"b\\"", Bearer Realm="https://r/t",scope="repository:x:pull,push", service=s'),
  ).toEqual([
    { scheme: "basic", parameters: new Map([["realm", 'a "b"']]) },
    {
      scheme: "bearer",
      parameters: new Map(Object.entries({ realm: "https://r/t", scope: "repository:x:pull,push", service: "s" })),
    },
  ]);
});

test("merges the scopes of one repository", () => {
  expect(mergeScopes(["repository:b:push", "repository:a:pull", "repository:b:pull,push"])).toEqual([
    "repository:b:pull,push",
    "repository:a:pull",
  ]);
});

test("sends no ping, and no credential until it is challenged", async () => {
  const { fake, target } = await fakeTarget();
  await target.resolve("1.0.0");
  expect(fake.requests.map(({ line, headers }) => [line, headers.authorization])).toEqual([
    ["GET /v2/team/skills/manifests/1.0.0", undefined],
  ]);
});

test("a whole push shares one token, which asks for both actions", async () => {
  const { fake, target } = await fakeTarget({ auth: "bearer" });
  await artifactOf("a").pushTo(target, "1.0.0");
  expect(tokenRequests(fake).map(({ url }) => url.searchParams.getAll("scope"))).toEqual([
    ["repository:team/skills:pull,push"],
  ]);
});

test("asks for an anonymous token, which does not prove permission", async () => {
  const { target, open } = await fakeTarget({ auth: "bearer", public: true });
  const { manifest } = await artifactOf("a").pushTo(target, "1.0.0");
  expect(await open({ env: {}, write: false }).resolve("1.0.0")).toEqual(manifest);
  const error = await failureOf(artifactOf("b").pushTo(open({ env: {} })));
  expect(error).toMatchObject({ code: "registry-auth", hint: expect.stringMatching(/No credentials.*skilloci login/) });
});

test("renews a token early, taking 60 seconds where no life is given", async () => {
  const { fake, target } = await fakeTarget({ auth: "bearer" });
  vi.useFakeTimers({ toFake: ["Date"] });
  const counts = [];
  for (const seconds of [0, 40, 15]) {
    vi.setSystemTime(Date.now() + seconds * 1000);
    await target.tags();
    counts.push(tokenRequests(fake).length);
  }
  vi.useRealTimers();
  expect(counts).toEqual([1, 1, 2]);
});

test("renews a token that is refused during an upload, and sends the body again", async () => {
  const { fake, target, repo } = await fakeTarget({ auth: "bearer" });
  fake.quirks.intercept = ({ method }, answer) => {
    if (method === "PUT" && tokenRequests(fake).length === 1) fake.tokens.clear();
    return answer();
  };
  const { blob } = artifactOf("a");
  await target.push(blob.descriptor, blob.bytes);
  expect(repo.blobs.get(blob.descriptor.digest)).toEqual(blob.bytes);
});

test("puts a newly demanded scope first", async () => {
  const { fake, target } = await fakeTarget({ auth: "bearer", oneScopeOnly: true });
  fake.quirks.intercept = (request, answer) => {
    if (request.url.pathname === "/token") return answer();
    if (fake.tokens.get(request.headers.authorization?.slice(7))?.has("proxy/skills:pull"))
      return { body: { tags: ["a"] } };
    return {
      status: 401,
      headers: {
        "www-authenticate": `Bearer realm="${fake.origin}/token",service="fake",scope="repository:proxy/skills:pull"`,
      },
    };
  };
  expect(await target.tags()).toEqual(["a"]);
});

test.each([
  [false, ["POST"]],
  [true, ["POST", "GET"]],
])("exchanges an identity token (realm lacks OAuth: %s)", async (noOAuth, methods) => {
  const { fake, open } = await fakeTarget({ auth: "bearer", noOAuth });
  expect(await open({ env: loggedInAs(fake, { identitytoken: IDENTITY_TOKEN }) }).tags()).toEqual([]);
  expect(tokenRequests(fake).map(({ method }) => method)).toEqual(methods);
});

test("sends a stored registry token as it is", async () => {
  const { fake, open } = await fakeTarget({ auth: "bearer" });
  fake.tokens.set("stored", new Set(["team/skills:pull"]));
  expect(await open({ env: loggedInAs(fake, { registrytoken: "stored" }) }).tags()).toEqual([]);
  expect(tokenRequests(fake)).toEqual([]);
});

test.each([{ auth: "basic" }, { auth: "basic", deniedStatus: 403 }, { auth: "bearer" }])(
  "a wrong login is tried once, and its file is named: %j",
  async (quirks) => {
    const { fake, open } = await fakeTarget(quirks);
    const error = await failureOf(open({ env: loggedInAs(fake, authOf("dev", "stale")) }).tags());
    expect(error).toMatchObject({
      code: "registry-auth",
      hint: expect.stringMatching(/config\.json are wrong or have expired/),
    });
    expect(fake.requests).toHaveLength(2);
  },
);

test.each(["basic", "bearer"])("hides a %s secret that the registry echoes", async (auth) => {
  const { fake, target } = await fakeTarget({ auth });
  fake.quirks.intercept = ({ url, headers: { authorization } }, answer) =>
    authorization && url.pathname !== "/token"
      ? registryError(400, "BAD", `got ${authorization} and ${PASSWORD}`)
      : answer();
  await expect(target.tags()).rejects.toThrow(/got \w+ \*\*\* and \*\*\*$/);
});

test.each([
  [{ body: { token: "x".repeat(200_000) } }, "larger than"],
  [{ body: {} }, "no token"],
  [{ body: { token: "a\r\nb" } }, "not valid"],
])("refuses the token reply %#", async (reply, message) => {
  const { target } = await fakeTarget({
    auth: "bearer",
    intercept: ({ url }, answer) => (url.pathname === "/token" ? reply : answer()),
  });
  await expect(target.tags()).rejects.toThrow(message);
});

test("does not follow a redirect that would carry an identity token to another origin", async () => {
  const { fake, target } = await fakeTarget({ auth: "bearer", identityOnly: true });
  fake.quirks.intercept = ({ method }, answer) =>
    method === "POST" ? { status: 307, headers: { location: `${fake.elsewhere.origin}/token` } } : answer();
  await expect(target.tags()).rejects.toThrow("would send credentials");
  expect(fake.elsewhere.requests).toEqual([]);
});

test("answers another origin's challenge without credentials", async () => {
  const { fake, target } = await fakeTarget({ auth: "basic" });
  fake.quirks.intercept = ({ url, headers }, answer) => {
    if (url.origin !== fake.origin)
      return { status: 401, headers: { "www-authenticate": `Bearer realm="${fake.elsewhere.origin}/token"` } };
    return headers.authorization ? { status: 302, headers: { location: `${fake.elsewhere.origin}/x` } } : answer();
  };
  await expect(target.tags()).rejects.toThrow(`${fake.elsewhere.host} answered 401`);
  expect(fake.elsewhere.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
});

// Text only: nothing here opens a connection.
test.each([
  ["https://auth.test/t", "https://r.test", true],
  ["http://auth.test/t", "http://r.test", true],
  ["https://10.0.0.1:9/t", "https://10.0.0.1", true],
  ["http://localhost:9/t", "http://127.0.0.1", true],
  ["http://r.test/t", "https://r.test", false],
  ["http://auth.test/t", "http://127.0.0.1", false],
  ["https://10.0.0.1/t", "https://r.test", false],
  ["https://[fe80::1]/t", "https://r.test", false],
  ["https://[::ffff:10.0.0.1]/t", "https://r.test", false],
  ["https://localhost/t", "https://r.test", false],
  ["not a url", "https://r.test", false],
])("the realm %s of %s is allowed: %s", (realm, registry, allowed) => {
  const check = () => checkedRealm(realm, new URL(registry)).href;
  if (allowed) expect(check()).toBe(realm);
  else expect(check).toThrow("token service");
});
