import { join } from "node:path";
import { execute } from "./programs.ts";
import { scratch } from "./scratch.ts";

/** Stock cosign with a home of its own. Every call names its trust material, so none asks the public Sigstore. */
export function newCosign(password = "") {
  const home = scratch({
    "no-services.json": JSON.stringify({ mediaType: "application/vnd.dev.sigstore.signingconfig.v0.2+json" }),
    "no-root.json": JSON.stringify({ mediaType: "application/vnd.dev.sigstore.trustedroot+json;version=0.1" }),
  });
  const run = (...args) => execute("cosign", args, { cwd: home, env: { HOME: home, COSIGN_PASSWORD: password } });
  async function ok(...args) {
    const { code, stdout, stderr } = await run(...args);
    if (code !== 0) throw new Error(`cosign ${args[0]}: ${stderr}`);
    return stdout;
  }
  const offline = ["--signing-config", "no-services.json", "--trusted-root", "no-root.json"];
  const legacy = ["--new-bundle-format=false", "--use-signing-config=false"];
  const token = (jwt) => ["--oidc-disable-ambient-providers", "--identity-token", jwt];

  return {
    ok,
    async generateKey() {
      await ok("generate-key-pair");
      return { key: join(home, "cosign.key"), pub: join(home, "cosign.pub") };
    },
    sign: (key, reference) => ok("sign", "-y", "--key", key, ...offline, reference),
    signLegacy: (key, reference) => ok("sign", "-y", "--key", key, ...legacy, "--tlog-upload=false", reference),
    async signKeyless({ url, rootFile }, jwt, reference) {
      const service = `url=${url},api-version=1,start-time=2020-01-01T00:00:00Z,operator=test`;
      await ok(
        "signing-config",
        "create",
        "--fulcio",
        service,
        "--rekor",
        service,
        "--rekor-config",
        "ANY",
        "--out",
        "mock.json",
      );
      await ok("sign", "-y", "--signing-config", "mock.json", "--trusted-root", rootFile, ...token(jwt), reference);
    },
    signKeylessLegacy: ({ url, rootFile }, jwt, reference) =>
      ok(
        "sign",
        "-y",
        ...legacy,
        "--fulcio-url",
        url,
        "--rekor-url",
        url,
        "--trusted-root",
        rootFile,
        ...token(jwt),
        reference,
      ),
    /** These two give the exit code. */
    verify: async (pub, reference) =>
      (await run("verify", "--key", pub, "--insecure-ignore-tlog", "--trusted-root", "no-root.json", reference)).code,
    async verifyKeyless({ rootFile }, identity, issuer, reference, ...flags) {
      const who = ["--certificate-identity", identity, "--certificate-oidc-issuer", issuer];
      return (await run("verify", "--trusted-root", rootFile, ...who, ...flags, reference)).code;
    },
  };
}
