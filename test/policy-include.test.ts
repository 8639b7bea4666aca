import { describe, expect, it } from "vitest";
import { usingTarget } from "../lib/oci/open.ts";
import { copy } from "../lib/operations/copy.ts";
import { policyPush } from "../lib/operations/policy-push.ts";
import { push } from "../lib/operations/push.ts";
import { sign } from "../lib/operations/sign.ts";
import { digestOf } from "../lib/support/digest.ts";
import { packPolicy } from "../lib/trust/policy/artifact.ts";
import { loadPolicy, requireWhole } from "../lib/trust/policy/load.ts";
import { applyPolicy, revocationOf } from "../lib/trust/policy/policy.ts";
import { publishSigned } from "../lib/trust/publish.ts";
import { requireSigning } from "../lib/trust/sign.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { ANY_SIGNER, policyFile } from "./support/fleet.ts";
import { newKey } from "./support/key-pair.ts";
import { skillFiles } from "./support/kit.ts";
import { missing } from "./support/programs.ts";
import { scratch, testContext } from "./support/scratch.ts";

const absent = missing("docker-registry");
const registry = absent ? undefined : await startRegistry();
const [security, other] = [newKey(), newKey()];
const { env } = testContext();
const digest = digestOf("bad");
const [LOOSE, STRICT] = [{ rules: ANY_SIGNER }, { rules: ANY_SIGNER, revoked: { digests: [digest] } }];
const at = (name, tag = "current") => `${registry.host}/${name}/policy:${tag}`;
const announce = (reference, policy, { key } = security) =>
  policyPush({ env, reference, file: policyFile(policy), key });
const serve = (source, destination) => copy({ env, source, destination, force: true });
const pinned = ({ repository, digest }) => `${repository}@${digest}`;

/** A machine. Each call refreshes its policy, with these changes to the include. */
function newMachine(from, own = {}) {
  const context = testContext();
  return async (changes = {}) => {
    const policy = policyFile({ ...own, include: [{ from, signers: [security.signer], ...changes }] });
    const loaded = await loadPolicy(context, { policy, refresh: "now" });
    return { ...loaded, ...loaded.included[0], revokes: revocationOf(loaded.files, { digest }) !== undefined };
  };
}

/** Publishes what `policy push` would not. */
async function forge(reference, published, { key }) {
  const [, repository, tag] = /^(.*):(.*)$/.exec(reference);
  const context = testContext();
  const { manifest, blobs } = packPolicy({ name: reference, ...published });
  await usingTarget(repository, context, { write: true }, async (target) => {
    const upload = async () => {
      for (const { descriptor, bytes } of [...blobs, manifest]) await target.push(descriptor, bytes);
    };
    await publishSigned(target, { manifest, tag, upload, signing: await requireSigning({ key }, context) }, context);
  });
}

describe.skipIf(absent)("an included policy", () => {
  it("is never rolled back or swapped, whatever the registry serves", async () => {
    const from = at("swap");
    const old = await announce(from, LOOSE);
    const current = await announce(from, STRICT);
    expect(current.serial).toBeGreaterThan(old.serial);
    const refresh = newMachine(from);
    expect(await refresh()).toMatchObject({ serial: current.serial, revokes: true, problem: undefined });

    const later = { serial: current.serial + 10, policy: LOOSE };
    const bundle = `${registry.host}/swap/skills:1.0.0`;
    await push({ env, reference: bundle, dir: scratch(skillFiles("kit", ["one"])), key: security.key });
    await forge(at("swap", "lab"), later, security);
    for (const [tamper, problem] of [
      [() => serve(pinned(old), from), "not above"],
      [() => forge(from, { ...later, serial: current.serial }, security), "not above"],
      [() => serve(at("swap", "lab"), from), "another policy"],
      [() => serve(bundle, from), "not a policy"],
      [() => forge(from, later, other), "not signed by a trusted signer"],
      [() => forge(from, { ...later, policy: { ...LOOSE, newField: true } }, security), "not valid"],
      [
        () => forge(from, { ...later, policy: { ...LOOSE, revoked: { keys: [{ key: other.pub }] } } }, security),
        "not valid",
      ],
    ]) {
      await tamper();
      const expected = { serial: current.serial, revokes: true, problem: expect.stringContaining(problem) };
      expect(await refresh()).toMatchObject(expected);
    }
  });

  it("stops everything on a machine that has never had a good copy", async () => {
    await announce(at("stranger"), LOOSE, other);
    for (const [from, exitCode] of [
      [at("stranger"), 3],
      [at("nothing"), 6],
    ]) {
      const loaded = await newMachine(from)();
      expect(() => requireWhole(loaded)).toThrow(expect.objectContaining({ exitCode }));
    }
  });

  it("can tighten the policy that includes it, at any depth, and never loosen it", async () => {
    const include = (from) => [{ from, signers: [{ key: security.pub }] }];
    await announce(at("inner"), { ...STRICT, include: include(at("outer")) });
    await announce(at("outer"), { ...LOOSE, include: include(at("inner")) });
    const own = { rules: [{ prefix: "ghcr.io/org", signers: [other.signer] }] };
    const { files, revokes, problems } = await newMachine(at("outer"), own)();
    expect([revokes, problems]).toEqual([true, []]);
    applyPolicy(files, { repository: "ghcr.io/org/a", signers: [other.signer] });
    for (const request of [{ unsigned: true }, { signers: [security.signer] }, { repository: "ghcr.io/else/a" }])
      expect(() => applyPolicy(files, { repository: "ghcr.io/org/a", ...request })).toThrow();
  });

  it("is taken from a copy only where the include says what it was published as", async () => {
    await announce(at("public"), STRICT);
    await serve(at("public"), at("inside"));
    const refresh = newMachine(at("inside"));
    expect((await refresh()).problems[0].hint).toContain(`publishedAs: ${at("public")}`);
    expect(await refresh({ publishedAs: at("public") })).toMatchObject({ revokes: true, problems: [] });
  });

  it("forgets the serial of a signer who is no longer named", async () => {
    const from = at("leaked");
    await forge(from, { serial: Number.MAX_SAFE_INTEGER, policy: LOOSE }, security);
    const refresh = newMachine(from);
    expect(await refresh()).toMatchObject({ serial: Number.MAX_SAFE_INTEGER });
    const { serial } = await announce(from, STRICT, other);
    expect(await refresh({ signers: [other.signer] })).toMatchObject({ serial, revokes: true });
  });

  it("can ask for two signers", async () => {
    const published = await announce(at("pair"), STRICT);
    const refresh = newMachine(at("pair"));
    const both = { signers: [security.signer, other.signer], threshold: 2 };
    expect((await refresh(both)).problems).toMatchObject([{ code: "untrusted-signer" }]);
    await sign({ env, reference: pinned(published), key: other.key });
    expect(await refresh(both)).toMatchObject({ revokes: true, problems: [] });
  });
});

describe.skipIf(absent)("policy push", () => {
  it("refuses a tag that cannot move, an invalid policy, and a tag that holds a bundle", async () => {
    await expect(announce(at("push", "1.0.0"), LOOSE)).rejects.toThrow("a tag that can move");
    await expect(announce(at("push"), { rules: [{ prefix: "*" }] })).rejects.toMatchObject({ exitCode: 2 });
    await push({ env, reference: at("push"), dir: scratch(skillFiles("kit", ["one"])), key: security.key });
    await expect(announce(at("push"), LOOSE)).rejects.toMatchObject({ exitCode: 5 });
  });

  it("publishes nothing in a dry run", async () => {
    await policyPush({ env, reference: at("dry"), file: policyFile(STRICT), dryRun: true });
    expect((await newMachine(at("dry"))()).problems).toMatchObject([{ code: "registry-not-found" }]);
  });
});
