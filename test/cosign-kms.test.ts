import { chmodSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { digestOf } from "../lib/support/digest.ts";
import { newUser } from "./support/cli.ts";
import { newCosign } from "./support/cosign.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { serveInFront } from "./support/http.ts";
import { newKey } from "./support/key-pair.ts";
import { execute, missing, toolPath } from "./support/programs.ts";
import { scratch, skillText } from "./support/scratch.ts";
import { PULL } from "./support/sigstore-team.ts";
import { startVault } from "./support/vault.ts";

const source = scratch({ "skills/review/SKILL.md": skillText("review") });

/** A folder for PATH that holds one Node script. */
function binWith(name, script) {
  const bin = scratch({ [name]: `#!${process.execPath}\n${script}` });
  chmodSync(join(bin, name), 0o755);
  return bin;
}

describe.skipIf(missing("cosign", "vault", "docker-registry"))("a key in the real Vault", () => {
  const key = ["--key", "hashivault://team"];
  let registry, publisher, pub;
  beforeAll(async () => {
    const env = await startVault({ team: "ecdsa-p256", wide: "ecdsa-p384" });
    registry = await startRegistry();
    publisher = newUser(env);
    const { stdout } = await execute("cosign", ["public-key", ...key], { env: publisher.env });
    pub = join(scratch({ "team.pub": stdout }), "team.pub");
  }, 120_000);

  it("signs a push, which stock cosign verifies before the tag exists", async () => {
    const repository = `${registry.host}/team/skills`;
    const beforeTag = [];
    const gate = await serveInFront(registry.port, async ({ method, rawUrl: path, headers, body }) => {
      if (method === "PUT" && path.endsWith("/manifests/1.0.0")) {
        const { status } = await fetch(`http://${registry.host}${path}`, {
          headers: { accept: headers["content-type"] },
        });
        beforeTag.push({ status, cosign: await newCosign().verify(pub, `${repository}@${digestOf(body)}`) });
      }
    });
    const { signature } = await publisher.ok(["push", `${gate.host}/team/skills:1.0.0`, source, ...key]);
    expect(beforeTag).toEqual([{ status: 404, cosign: 0 }]);
    expect(await newCosign().verify(newKey().pub, `${repository}:1.0.0`)).toBe(1);
    await newUser().ok([...PULL, `${repository}:1.0.0`, "--key", pub]);

    const again = await publisher.ok(["push", `${repository}:1.0.0`, source], { env: { SKILLOCI_KEY: key[1] } });
    expect(again).toMatchObject({ changed: false, signature: { digest: signature.digest } });
  });

  it("signs for pack, sign and policy push", async () => {
    const file = join(scratch(), "skills.tar");
    await publisher.ok(["pack", source, "--output", file, ...key]);
    await newUser().ok(["verify", `oci-archive:${file}`, "--key", pub]);

    const later = `${registry.host}/later/skills:1.0.0`;
    await publisher.ok(["push", later, source, "--unsigned"]);
    expect(await publisher.ok(["sign", later, ...key])).toMatchObject({ created: true });
    expect(await newCosign().verify(pub, later)).toBe(0);

    const policy = join(scratch({ "policy.yaml": 'rules: [{ prefix: "*", signers: any }]' }), "policy.yaml");
    await publisher.ok(["policy", "push", `${registry.host}/team/policy:current`, policy, ...key]);
    expect(await newCosign().verify(pub, `${registry.host}/team/policy:current`)).toBe(0);
  });

  it.each([
    ["a wrong token", key, { VAULT_TOKEN: "wrong-s3cret" }, /permission denied/],
    ["a P-384 key", ["--key", "hashivault://wide"], {}, /P-256/],
  ])("publishes nothing with %s", async (_, flags, env, reason) => {
    const { code, stderr } = await publisher.run(["push", `${registry.host}/refused/skills:1.0.0`, source, ...flags], {
      env,
    });
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(reason) });
    expect(stderr).not.toContain("s3cret");
    expect(existsSync(join(registry.storage, "docker/registry/v2/repositories/refused"))).toBe(false);
  });
});

describe.skipIf(missing("cosign"))("a Sigstore KMS plugin, through the real cosign", () => {
  const [team, other] = [newKey(), newKey()];
  const bin = binWith(
    "sigstore-kms-test",
    `const { readFileSync } = require("node:fs");
    const { methodName } = JSON.parse(process.argv[3]);
    const replies = {
      publicKey: () => ({ publicKeyPEM: readFileSync(process.env.PUB, "base64") }),
      signMessage: () => ({
        signature: require("node:crypto").sign("sha256", readFileSync(0), readFileSync(process.env.KEY)).toString("base64"),
      }),
    };
    console.log(JSON.stringify({ [methodName]: replies[methodName]() }));`,
  );
  const packWith = (key, file) =>
    newUser({ PATH: [bin, toolPath].join(delimiter), PUB: team.pub, KEY: key }).json([
      "pack",
      source,
      "--output",
      file,
      "--key",
      "test://one",
    ]);

  it("signs", async () => {
    const file = join(scratch(), "skills.tar");
    expect(await packWith(team.key, file)).toMatchObject({ exit: 0 });
    await newUser().ok(["verify", `oci-archive:${file}`, "--key", team.pub]);
  });

  it("writes nothing when it signs with another key than it names", async () => {
    const file = join(scratch(), "skills.tar");
    expect((await packWith(other.key, file)).exit).not.toBe(0);
    expect(existsSync(file)).toBe(false);
  });
});

// PATH holds only the stand-in, so nothing here can reach a cloud.
describe("with a stand-in for cosign", () => {
  const team = newKey();
  const bin = binWith(
    "cosign",
    `const { appendFileSync, readFileSync, writeFileSync } = require("node:fs");
    const flag = (name) => process.argv.find((arg) => arg.startsWith("--" + name + "=")).slice(name.length + 3);
    appendFileSync(process.env.LOG, flag("key") + "\\n");
    if (process.argv[2] === "public-key") return console.log(readFileSync(process.env.PUB, "utf8"));
    const statement = readFileSync(flag("statement"));
    const signed = "DSSEv1 28 application/vnd.in-toto+json " + statement.length + " " + statement;
    const sig = require("node:crypto").sign("sha256", Buffer.from(signed), readFileSync(process.env.KEY)).toString("base64");
    writeFileSync(flag("bundle"), JSON.stringify({ dsseEnvelope: { signatures: [{ sig }] } }));`,
  );
  function packWith(uri, env) {
    const [file, log] = ["skills.tar", "log"].map((name) => join(scratch(), name));
    const user = newUser({ PATH: bin, LOG: log, PUB: team.pub, KEY: team.key, ...env });
    return { file, log, result: user.json(["pack", source, "--output", file, "--key", uri]) };
  }

  it.each([
    "awskms:///arn:aws:kms:us-east-1:000000000000:alias/team",
    "gcpkms://projects/p/locations/global/keyRings/r/cryptoKeys/team/versions/1",
    "azurekms://vault.invalid/team",
  ])("%s is handed over as it is", async (uri) => {
    const { file, log, result } = packWith(uri);
    expect(await result).toMatchObject({ exit: 0 });
    expect(readFileSync(log, "utf8")).toBe(`${uri}\n${uri}\n`);
    await newUser().ok(["verify", `oci-archive:${file}`, "--key", team.pub]);
  });

  it("a signature by another key is refused", async () => {
    expect(await packWith("test://one", { KEY: newKey().key }).result).toMatchObject({ exit: 3 });
  });

  it("its absence is explained", async () => {
    expect(await packWith("hashivault://team", { PATH: scratch() }).result).toMatchObject({
      exit: 2,
      error: { hint: expect.stringContaining("Install cosign 3") },
    });
  });
});
