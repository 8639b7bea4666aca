import { afterAll, describe, expect, it } from "vitest";
import { newUser } from "./support/cli.ts";
import { newCosign } from "./support/cosign.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { execute, missing } from "./support/programs.ts";
import { writeTree } from "./support/scratch.ts";
import { IDENTITY, ISSUER, idToken, startSigstore, WORKFLOW } from "./support/sigstore.ts";
import { cloneWith, expectRefusal, lockedBundle, lockOf, PULL, publish } from "./support/sigstore-team.ts";

const absent = missing("cosign", "docker-registry");
const registry = absent ? undefined : await startRegistry();
const sigstore = await startSigstore();
afterAll(sigstore.stop);

describe.skipIf(absent)("keyless, against @sigstore/mock", () => {
  const cosign = newCosign();
  const at = (name, version = "1.0.0") => `${registry.host}/${name}/skills:${version}`;
  const root = ["--trusted-root", sigstore.rootFile];
  const trusting = ["--identity", IDENTITY, "--issuer", ISSUER, ...root];
  const publishAs = (reference, claims) =>
    publish(reference, sigstore.flags, { env: { SIGSTORE_ID_TOKEN: idToken(claims) } });

  it("cosign verifies what we sign with GitHub's token, and a colleague needs only the lockfile", async () => {
    const { reference } = await publish(at("ours"), sigstore.flags, { env: sigstore.githubEnv });
    expect(await cosign.verifyKeyless(sigstore, IDENTITY, ISSUER, reference)).toBe(0);
    expect(await cosign.verifyKeyless(sigstore, `${IDENTITY}-other`, ISSUER, reference)).toBe(1);

    sigstore.requests.length = 0;
    const user = newUser();
    await user.ok([...PULL, reference, ...trusting]);
    expect(lockedBundle(user).signers).toEqual([{ identity: IDENTITY, issuer: ISSUER, trustedRoot: sigstore.root }]);
    const colleague = cloneWith(lockOf(user));
    await colleague.ok(PULL);
    await colleague.ok(["verify", "--offline"]);
    expect(sigstore.requests).toEqual([]);
  });

  it.each(["signKeyless", "signKeylessLegacy"])("we verify cosign's %s", async (sign) => {
    const { reference, pinned } = await publish(at(sign.toLowerCase()), ["--unsigned"]);
    await cosign[sign](sigstore, idToken(), pinned);
    const user = newUser();
    // The public root, with no way to refresh it.
    writeTree(user.env.SKILLOCI_HOME, { "config.yaml": `sigstore: { mirror: "${sigstore.url}/absent" }` });
    await expectRefusal(user, [...PULL, reference, "--identity", IDENTITY, "--issuer", ISSUER], "untrusted-signer");
    await user.ok([...PULL, reference, ...trusting]);
    await user.ok(["verify", "--offline"]);
  });

  it.each([
    ["look-alike", { sub: `${IDENTITY}-other` }],
    ["other-issuer", { iss: "https://other.example" }],
    ["other-caller", { repository: "example/other" }],
  ])("exits 3 for the %s", async (name, claims) => {
    const { reference } = await publishAs(at(name), claims);
    const source = ["--source-repository", "https://github.com/example/skills"];
    await expectRefusal(newUser(), [...PULL, reference, ...trusting, ...source], "untrusted-signer");
  });

  it("the flags that a first pull suggests work when pasted, for the next release too", async () => {
    const { reference } = await publishAs(at("tags"), { sub: `${WORKFLOW}@refs/tags/v1.0.0` });
    const user = newUser();
    const { hint } = await expectRefusal(user, [...PULL, reference], "untrusted-signer");
    const line = `skilloci ${PULL.join(" ")} ${reference} ${hint.slice(hint.indexOf("--identity"))} ${root.join(" ")}`;
    const pasted = await execute("sh", ["-c", line], { cwd: user.project, env: user.env });
    expect(pasted.code, pasted.stderr).toBe(0);

    const next = await publishAs(at("tags", "1.1.0"), { sub: `${WORKFLOW}@refs/tags/v1.1.0` });
    await user.ok([...PULL, next.reference]);
    expect(lockedBundle(user).digest).toBe(next.digest);
  });
});
