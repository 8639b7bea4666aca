import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { newUser } from "./support/cli.ts";
import { newCosign } from "./support/cosign.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { missing } from "./support/programs.ts";
import { scratch, skillText, writeTree } from "./support/scratch.ts";
import { IDENTITY, ISSUER, idToken, startSigstore } from "./support/sigstore.ts";
import { lockedBundle, PULL, publish } from "./support/sigstore-team.ts";
import { startTuf } from "./support/sigstore-tuf.ts";

const absent = missing("cosign", "docker-registry");
const registry = absent ? undefined : await startRegistry();
const [first, second] = await Promise.all([startSigstore(), startSigstore()]);
afterAll(() => {
  first.stop();
  second.stop();
});

const LISTS = ["certificateAuthorities", "timestampAuthorities", "tlogs", "ctlogs"];
/** Trusts all of these, and signs with the last. */
const targetsOf = (sigstores, rekorVersion = 1) => ({
  "trusted_root.json": {
    ...first.root,
    ...Object.fromEntries(LISTS.map((list) => [list, sigstores.flatMap(({ root }) => root[list])])),
  },
  "signing_config.v0.2.json": sigstores.at(-1).signingConfig(rekorVersion),
});

function userOf({ settings }) {
  const user = newUser({ SIGSTORE_ID_TOKEN: idToken() });
  writeTree(user.env.SKILLOCI_HOME, { "config.yaml": settings });
  return user;
}

describe.skipIf(absent)("keyless, with Sigstore's root from a local TUF repository", () => {
  const at = (name, version = "1.0.0") => `${registry.host}/${name}/skills:${version}`;
  const pull = (reference) => [...PULL, reference, "--identity", IDENTITY, "--issuer", ISSUER];
  const push = (reference) => [
    "push",
    reference,
    scratch({ "skills/review/SKILL.md": skillText("review", reference) }),
    "--keyless",
  ];

  it("outlives new TUF keys, a new authority and Rekor v2, as one signer", async () => {
    const tuf = await startTuf(targetsOf([first]));
    const [publisher, user] = [userOf(tuf), userOf(tuf)];
    await publisher.ok(push(at("rotation")));
    expect(first.requests).toContain("/api/v1/log/entries");
    await user.ok(pull(at("rotation")));

    tuf.rotateKey();
    tuf.publish(targetsOf([first, second], 2));
    const { digest } = await publisher.ok(push(at("rotation", "1.1.0")));
    expect(second.requests).toEqual(expect.arrayContaining(["/api/v2/log/entries", "/api/v1/timestamp"]));
    await user.ok([...PULL, at("rotation", "1.1.0")]);
    expect(lockedBundle(user)).toMatchObject({ digest });
    expect(lockedBundle(user).signers).toEqual([{ identity: IDENTITY, issuer: ISSUER }]);
    expect(
      await newCosign().verifyKeyless(second, IDENTITY, ISSUER, at("rotation", "1.1.0"), "--use-signed-timestamps"),
    ).toBe(0);

    // Without the cache, a refresh would be due.
    rmSync(user.env.SKILLOCI_CACHE, { recursive: true });
    tuf.requests.length = 0;
    await user.ok(["verify"]);
    await user.ok(PULL);
    expect(tuf.requests).toEqual([]);

    tuf.stop();
    const { code, stderr } = await user.run([...PULL, at("rotation"), "--force"]);
    expect(code, stderr).toBe(0);
    expect((await userOf(tuf).json(pull(at("rotation")))).exit).toBe(6);
  });

  it("takes no root that is older than the one it has, or that the trusted keys did not sign", async () => {
    const { reference } = await publish(at("withdrawn"), first.flags, { env: { SIGSTORE_ID_TOKEN: idToken() } });
    const tuf = await startTuf(targetsOf([first]));
    const old = tuf.files.get("/timestamp.json");
    await userOf(tuf).ok(pull(reference));

    tuf.publish(targetsOf([second]));
    const user = userOf(tuf);
    expect(await user.run(pull(reference))).toMatchObject({
      code: 3,
      stderr: expect.not.stringContaining("not refreshed"),
    });

    const refused = { code: 3, stderr: expect.stringContaining("not refreshed") };
    tuf.files.set("/timestamp.json", old);
    expect(await user.run(pull(reference))).toMatchObject(refused);
    tuf.rotateKey({ endorsed: false });
    tuf.publish(targetsOf([first]));
    expect(await user.run(pull(reference))).toMatchObject(refused);
  });

  it("a private Sigstore's signing config is given as a file", async () => {
    const file = join(scratch({ "services.json": JSON.stringify(second.signingConfig(2)) }), "services.json");
    const root = ["--trusted-root", second.rootFile];
    const flags = ["--keyless", "--signing-config", file, ...root];
    const { reference } = await publish(at("file"), flags, { env: { SIGSTORE_ID_TOKEN: idToken() } });
    await newUser().ok([...pull(reference), ...root]);
  });
});
