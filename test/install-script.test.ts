import { hash } from "node:crypto";
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { newCosign } from "./support/cosign.ts";
import { serve } from "./support/http.ts";
import { newKey } from "./support/key-pair.ts";
import { execute, findProgram, missing, toolPath } from "./support/programs.ts";
import { newRelease, runReleaseStep } from "./support/release.ts";
import { scratch, snapshot } from "./support/scratch.ts";
import { IDENTITY, ISSUER, idToken, startSigstore } from "./support/sigstore.ts";

const BUNDLE = "SHA256SUMS.sigstore.json";
const FOLDER = "Zoë's programs";
const SCRIPTS = [
  {
    script: "install.sh",
    shell: ["sh"],
    spell: (name) => `--${name}`,
    file: `skilloci-linux-${process.arch}`,
    program: "skilloci",
  },
  {
    script: "install.ps1",
    shell: ["pwsh", "-NoProfile", "-File"],
    spell: (name) => `-${name.replace("-", "")}`,
    file: "skilloci-windows-x64.exe",
    program: "skilloci.exe",
  },
];

describe.skipIf(process.platform !== "linux" || missing("cosign", "curl", "pwsh"))("a release", () => {
  let release, sigstore, pub, byKey, keyless;
  const read = (name) => readFileSync(join(release.folder, name), "utf8");

  beforeAll(async () => {
    [release, sigstore] = await Promise.all([newRelease(), startSigstore()]);
    const cosign = newCosign();
    const pair = await cosign.generateKey();
    // The mock's timestamp authority does not read cosign's requests.
    const services = { ...sigstore.signingConfig(1), tsaUrls: undefined, tsaConfig: undefined };
    const config = join(scratch({ config: JSON.stringify(services) }), "config");
    const env = {
      HOME: scratch(),
      SHA256: release.sha256,
      COSIGN_SIGNING_CONFIG: config,
      COSIGN_TRUSTED_ROOT: sigstore.rootFile,
      SIGSTORE_ID_TOKEN: idToken(),
    };
    const signed = await runReleaseStep("sign", { cwd: release.folder, env });
    expect(signed.code, signed.stderr).toBe(0);
    keyless = { identity: IDENTITY, issuer: ISSUER, "trusted-root": sigstore.rootFile };

    const bundle = join(scratch(), BUNDLE);
    const offline = ["--signing-config", "no-services.json", "--trusted-root", "no-root.json"];
    await cosign.ok(
      "sign-blob",
      "-y",
      "--key",
      pair.key,
      ...offline,
      "--bundle",
      bundle,
      `${release.folder}/SHA256SUMS`,
    );
    pub = pair.pub;
    byKey = { [BUNDLE]: readFileSync(bundle, "utf8") };
  });
  afterAll(() => sigstore?.stop());

  it("is not signed once a file has changed since the build", async () => {
    const cwd = scratch();
    cpSync(release.folder, cwd, { recursive: true });
    writeFileSync(join(cwd, "skilloci-macos-arm64"), "other");
    const { code, stdout } = await runReleaseStep("sign", { cwd, env: { HOME: scratch(), SHA256: release.sha256 } });
    expect([code, stdout]).toEqual([1, expect.stringContaining("skilloci-macos-arm64: FAILED")]);
  });

  describe.each(SCRIPTS)("through $script", ({ script, shell: [shell, ...flags], spell, file, program }) => {
    const earlier = { [program]: "earlier" };

    /** Over an earlier install. `served` takes the place of the release's files, by text or by reply. */
    async function install(options, served = {}, env = {}) {
      const { origin } = await serve(({ url }) => {
        const name = url.pathname.replace("/v1/", "");
        return typeof served[name] === "object" ? served[name] : { body: served[name] ?? read(name) };
      });
      const home = scratch({ [`${FOLDER}/${program}`]: "earlier" });
      const given = { from: `${origin}/v1/`, to: FOLDER, ...options };
      const args = Object.entries(given).flatMap(([name, value]) => [spell(name), value]);
      const quiet = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
      const outcome = await execute(findProgram(shell), [...flags, join(release.folder, script), ...args], {
        cwd: home,
        env: { HOME: home, LANG: "C.UTF-8", PROCESSOR_ARCHITECTURE: "AMD64", ...quiet, ...env },
      });
      return { ...outcome, files: snapshot(join(home, FOLDER)), ran: existsSync(join(home, "ran")) };
    }

    function expectInstalled({ code, stdout, stderr, files }, name = file) {
      expect([code, files], stderr).toEqual([0, { [program]: `<x>${read(name)}` }]);
      expect(stdout).toContain(`Installed skilloci ${name} as `);
    }

    function expectRefused({ code, stderr, files, ran }, exit, message) {
      expect([code, files, ran, stderr]).toEqual([exit, earlier, false, expect.stringContaining(message)]);
    }

    /** One changed byte, and a list of checksums that agrees with it. */
    function changed() {
      const text = read(file).replace("echo", "Echo");
      return { [file]: text, SHA256SUMS: read("SHA256SUMS").replace(hash("sha256", read(file)), hash("sha256", text)) };
    }

    it("installs with a checksum, a key or an identity", async () => {
      expectInstalled(await install({ sha256: release.sha256.toUpperCase() }));
      expectInstalled(await install({ key: pub }, byKey));
      expectInstalled(await install(keyless));
    });

    it("takes another processor's file, from a folder", async () => {
      const PATH = [scratch({ uname: '#!/bin/sh\n[ "$1" = -s ] && echo Darwin || echo arm64\n' }), toolPath];
      const env = { PATH: PATH.join(delimiter), PROCESSOR_ARCHITECTURE: "ARM64" };
      const name = shell === "sh" ? "skilloci-macos-arm64" : "skilloci-windows-arm64.exe";
      expectInstalled(await install({ from: release.folder, sha256: release.sha256 }, {}, env), name);
    });

    it("refuses a changed byte, even with a list that agrees", async () => {
      expectRefused(await install(keyless, { [file]: changed()[file] }), 3, `${file} does not match`);
      expectRefused(await install({ sha256: release.sha256 }, changed()), 3, "does not match your proof");
      expectRefused(await install(keyless, changed()), 3, "does not match your proof");
    });

    it("refuses another signer's signature, and a missing one", async () => {
      expectRefused(await install({ key: newKey().pub }, byKey), 3, "does not match your proof");
      expectRefused(await install({ ...keyless, identity: `${IDENTITY}-other` }), 3, "does not match your proof");
      expectRefused(await install(keyless, { [BUNDLE]: { status: 404 } }), 6, `${BUNDLE} could not be fetched`);
    });

    it("installs nothing without a proof, or without cosign to check it", async () => {
      expectRefused(await install({}), 2, "Exactly one proof");
      // The script that starts pwsh needs dirname.
      const PATH = scratch();
      symlinkSync(findProgram("dirname"), join(PATH, "dirname"));
      expectRefused(await install({ key: pub }, byKey, { PATH }), 2, "cosign is not on PATH");
    });

    it("keeps the earlier program when the new one does not start", async () => {
      const { folder, sha256 } = await newRelease("exit 1\n");
      expect(await install({ from: folder, sha256 })).toMatchObject({ code: 2, files: earlier, ran: true });
    });
  });
});
