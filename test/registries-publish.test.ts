import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { serveInFront } from "./support/http.ts";
import { newKey } from "./support/key-pair.ts";
import { missing } from "./support/programs.ts";
import { scratch, skillText } from "./support/scratch.ts";

const absent = missing("docker-registry");
const registry = absent ? undefined : await startRegistry();
const publisher = await newPublisher();

const push = (host, name, text, ...flags) =>
  publisher.json([
    "push",
    `${host}/${name}/skills:1.0.0`,
    scratch({ "skills/review/SKILL.md": skillText("review", text) }),
    ...flags,
  ]);

/** Undefined when there is no such tag. */
async function digestAt(name) {
  const headers = { accept: "application/vnd.oci.image.manifest.v1+json" };
  const reply = await fetch(`http://${registry.host}/v2/${name}/skills/manifests/1.0.0`, { method: "HEAD", headers });
  return reply.ok ? reply.headers.get("docker-content-digest") : undefined;
}

describe.skipIf(absent)("of two overlapping pushes of one version", () => {
  /** Lets a whole second push run just before the first request that `isTheMoment` picks. */
  async function overlap(name, isTheMoment) {
    let second;
    const gate = await serveInFront(registry.port, (request) => {
      if (isTheMoment(request, gate.requests)) second ??= push(registry.host, name, "second", "--force");
      return second;
    });
    return { first: await push(gate.host, name, "first"), second: await second };
  }
  const writesTag = ({ line }) => /^PUT .*\/1\.0\.0$/.test(line);

  test.each([
    ["upload", ({ method }) => method === "POST"],
    ["read-back", (request, earlier) => !writesTag(request) && earlier.some(writesTag)],
  ])("the one that is overtaken at its %s exits 5", async (name, isTheMoment) => {
    const { first, second } = await overlap(name, isTheMoment);
    expect(first).toMatchObject({ exit: 5, error: { code: "version-taken" } });
    expect(second).toMatchObject({ exit: 0, digest: await digestAt(name) });
  });
});

describe.skipIf(absent)("copy with a signer", () => {
  const promote = (name, ...flags) =>
    newUser().json([
      "copy",
      `${registry.host}/staging/${name}/skills:1.0.0`,
      `${registry.host}/${name}/skills`,
      ...flags,
    ]);

  test("promotes only what that signer signed, and no revoked digest", async () => {
    const { digest, signature } = await push(registry.host, "staging/signed", "good");
    const key = ["--key", publisher.publicKey];
    const revoking = JSON.stringify({ rules: [{ prefix: "*", signers: "any" }], revoked: { digests: [digest] } });
    const policy = ["--policy", join(scratch({ "policy.json": revoking }), "policy.json")];
    expect(await promote("signed", "--key", newKey().pub)).toMatchObject({
      exit: 3,
      error: { code: "untrusted-signer" },
    });
    expect(await promote("signed", ...key, ...policy)).toMatchObject({ exit: 3, error: { code: "policy-denied" } });
    expect(await digestAt("signed")).toBeUndefined();

    expect(await promote("signed", ...key)).toMatchObject({ exit: 0, signer: signature.signer });
    expect(await digestAt("signed")).toBe(digest);
  });

  test("refuses an unsigned bundle, which a plain copy carries", async () => {
    await push(registry.host, "staging/bare", "unsigned", "--unsigned");
    expect(await promote("bare", "--key", publisher.publicKey)).toMatchObject({ exit: 3, error: { code: "unsigned" } });
    expect(await digestAt("bare")).toBeUndefined();
    expect((await promote("bare")).exit).toBe(0);
  });
});
