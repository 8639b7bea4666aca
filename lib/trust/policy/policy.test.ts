import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { newKey } from "../../../test/support/key-pair.ts";
import { scratch, testContext } from "../../../test/support/scratch.ts";
import { digestOf } from "../../support/digest.ts";
import { loadPolicy, requireWhole } from "./load.ts";
import { applyPolicy } from "./policy.ts";

const [team, other] = [newKey(), newKey()];
const digest = digestOf("bundle");

async function load(user, machine = {}, file = undefined) {
  const context = testContext();
  const config = scratch({ "team.pub": readFileSync(team.pub), ...user });
  const dirs = { ...context.dirs, config, machineConfig: scratch(machine) };
  return requireWhole(await loadPolicy({ ...context, dirs }, { policy: file }));
}
const policyOf = (document) => load({ "policy.json": JSON.stringify(document) });
const ask = (policy, request = {}) => applyPolicy(policy, { repository: "ghcr.io/org/skills", digest, ...request });
const signersOf = ({ lists }) => lists.map(({ signers }) => signers);
const denied = expect.objectContaining({ code: "policy-denied" });

describe("loadPolicy", () => {
  it("gives nothing when there is no policy, and fails when a named or linked one is gone", async () => {
    expect(await load({})).toBeUndefined();
    await expect(load({}, {}, "absent.yaml")).rejects.toMatchObject({ code: "invalid-input" });
    const config = scratch();
    symlinkSync(join(config, "gone"), join(config, "policy.yaml"));
    const loading = loadPolicy({ dirs: { config, machineConfig: scratch() } });
    await expect(loading.then(requireWhole)).rejects.toThrow("policy.yaml");
  });

  it("reads keys from a file, PEM or base64, in YAML as Windows saves it", async () => {
    const pem = readFileSync(other.pub, "utf8").replace(/^/gm, "          ");
    const text = `\uFEFFrules:\n  - prefix: GHCR.io/org/\n    signers:\n      - key: team.pub\n      - publicKey: ${team.publicKey}\n      - publicKey: |\n${pem}\nrevoked:\n`;
    const policy = await load({ "policy.yml": text.replaceAll("\n", "\r\n") });
    expect(signersOf(ask(policy))).toEqual([[team.signer, team.signer, other.signer]]);
  });

  const rule = { prefix: "ghcr.io/org", signers: "any" };
  const include = { from: "ghcr.io/org/policy:current", signers: [team.signer] };
  it.each([
    [{ rules: [rule], revoke: {} }, "revoke: unknown field"],
    [{ revoked: {} }, "rules: missing"],
    [{ rules: null, revoked: { digests: [] } }, "rules: expected"],
    [{ rules: [{ prefix: "ghcr.io" }] }, "rules.0.signers: missing"],
    [{ rules: [{ ...rule, prefix: "ghcr.io/org/*" }] }, "rules.0.prefix"],
    [{ rules: [{ ...rule, prefix: "https://ghcr.io/org" }] }, "rules.0.prefix"],
    [{ rules: [{ ...rule, prefix: "ghcr.io/Org" }] }, "rules.0.prefix"],
    [{ rules: [rule, { ...rule, prefix: "ghcr.io/org/" }] }, "same prefix"],
    [{ rules: [{ ...rule, allowUnsigned: "no" }] }, "rules.0.allowUnsigned"],
    [{ rules: [{ ...rule, signers: [{ identity: "a@example.com" }] }] }, "issuer: missing"],
    [{ rules: [{ ...rule, signers: [{ key: "team.pub", issuer: "x" }] }] }, "give one of"],
    [{ rules: [{ ...rule, signers: [{ key: "team.pub", sourceRepo: "x" }] }] }, "sourceRepo: unknown field"],
    [{ rules: [{ ...rule, prefix: "git+file://" }] }, "rules.0.prefix"],
    [{ rules: [{ ...rule, deny: ["hook"] }] }, "rules.0.deny.0"],
    [{ rules: [{ ...rule, threshold: 0 }] }, "rules.0.threshold"],
    [{ rules: [{ ...rule, signers: [{ key: "team.pub" }, team.signer], threshold: 2 }] }, "lists 1"],
    [{ rules: [{ ...rule, allowUnsigned: true, require: ["sbom"] }] }, "need signatures"],
    [{ include: [{ ...include, signers: [] }] }, "include.0.signers"],
    [{ include: [{ ...include, maxAge: "24" }] }, "24h"],
    [{ include: [{ ...include, from: "ghcr.io/org/policy" }] }, "ghcr.io/org/policy:current"],
    [{ rules: [rule], revoked: { keys: [{}] } }, "revoked.keys.0"],
    [{ rules: [rule], revoked: { digests: ["sha256:abc"] } }, "revoked.digests.0"],
  ])("refuses %j", async (document, problem) => {
    const error = await policyOf(document).catch((thrown) => thrown);
    expect(error.code).toBe("invalid-input");
    expect(error.details.join("\n")).toContain(problem);
  });
});

describe("applyPolicy", () => {
  const org = { prefix: "ghcr.io/org", signers: [team.signer] };

  it("denies what no rule covers, by whole segments", async () => {
    const policy = await policyOf({ rules: [org, { prefix: "oci:vendor", signers: "any" }] });
    for (const repository of ["ghcr.io/org", "ghcr.io/org/a/b", "oci:vendor/a"]) ask(policy, { repository });
    for (const repository of [
      "ghcr.io/org-evil/a",
      "ghcr.io.example/org/a",
      "a.example/ghcr.io/org",
      "oci:vendor/../a",
    ]) {
      expect(() => ask(policy, { repository })).toThrow(denied);
    }
  });

  it("lets the longest prefix decide, however the host is spelled", async () => {
    const policy = await policyOf({
      rules: [{ prefix: "*", allowUnsigned: true }, org, { prefix: "ghcr.io/org/old", signers: [] }],
    });
    expect(ask(policy, { repository: "ghcr.io/else/a", unsigned: true }).unsigned).toBe(true);
    for (const host of ["ghcr.io", "GHCR.IO", "ghcr.io:443", "ghcr.io."]) {
      expect(() => ask(policy, { repository: `${host}/org/a`, unsigned: true })).toThrow(denied);
      expect(() => ask(policy, { repository: `${host}/org/a`, signers: [other.signer] })).toThrow(denied);
    }
    expect(() => ask(policy, { repository: "ghcr.io/org/old" })).toThrow(denied);
  });

  it("gives a git repository one rule, over any transport", async () => {
    const rules = [
      { prefix: "git:", allowUnsigned: true },
      { prefix: "github:Evil", signers: [] },
    ];
    const policy = await policyOf({ rules });
    ask(policy, { repository: "github:evil-twin/a", unsigned: true });
    for (const repository of [
      "github:evil/a",
      "git+ssh://git@github.com/EVIL/a.git",
      "git+https://github.com/x/../evil/a",
    ])
      expect(() => ask(policy, { repository, unsigned: true })).toThrow(denied);
  });

  it("restricts nothing else where a policy only revokes", async () => {
    const policy = await policyOf({ revoked: { digests: [digestOf("bad")] } });
    expect(ask(policy, { unsigned: true }).unsigned).toBe(true);
    expect(() => ask(policy, { digest: digestOf("bad"), unsigned: true })).toThrow("is revoked");
  });

  it("never chooses unsigned, or a signer, for the user", async () => {
    expect(ask(await policyOf({ rules: [{ prefix: "*", allowUnsigned: true }] }))).toMatchObject({
      unsigned: false,
      lists: [],
    });
  });

  it("asks for the lockfile's signers and those of every policy", async () => {
    const file = (signers) => ({ "policy.json": JSON.stringify({ rules: [{ ...org, signers }] }) });
    const both = [team.signer, other.signer];
    const policy = await load(file(both), file([team.signer]));
    expect(signersOf(ask(policy, { signers: both }))).toEqual([both, both, [team.signer]]);
    expect(() => ask(policy, { signers: [other.signer] })).toThrow(denied);
  });

  it("refuses a revoked digest, signed or not, and drops a revoked key from every list", async () => {
    const revoked = { digests: [digestOf("bad")], keys: [{ key: "team.pub" }] };
    const policy = await policyOf({ rules: [{ prefix: "*", allowUnsigned: true }, org], revoked });
    const repository = "ghcr.io/else/a";
    expect(() => ask(policy, { repository, digest: digestOf("bad"), unsigned: true })).toThrow("is revoked");
    expect(() => ask(policy, { repository, signers: [team.signer] })).toThrow("is revoked");
    expect(() => ask(policy)).toThrow("is revoked");
    expect(signersOf(ask(policy, { repository, signers: [team.signer, other.signer] }))).toEqual([[other.signer]]);
  });
});
