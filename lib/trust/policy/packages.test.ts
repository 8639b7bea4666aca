import { expect, test } from "vitest";
import { documentOf, readPolicy } from "./file.ts";
import { revocationOf } from "./revocation.ts";

const policyOf = (revoked) => readPolicy({ revoked }, { path: "policy.yaml" });
const python = (name, version) => ({ kind: "python", packages: [{ name, version }] });
const npm = (folder, version, name) => ({ kind: "npm", packages: { [`node_modules/${folder}`]: { name, version } } });

test.each([
  ["pkg:npm/sdk", "<1.4.2", npm("a/node_modules/sdk", "1.4.1"), true],
  ["pkg:npm/sdk", "<1.4.2", npm("sdk", "1.4.2"), false],
  ["pkg:npm/sdk", "<1.4.2", npm("sdk", "1.4.2-rc.1"), true],
  ["pkg:npm/sdk", ">= 1.2, < 1.4.2", npm("sdk", "1.1.0"), false],
  ["pkg:npm/sdk", ">= 1.2, < 1.4.2", npm("alias", "1.3.0", "sdk"), true],
  ["pkg:npm/sdk", undefined, npm("sdk", "9.0.0"), true],
  ["pkg:npm/sdk", undefined, npm("@org/sdk", "9.0.0"), false],
  ["pkg:npm/sdk", undefined, python("sdk", "1.0"), false],
  ["pkg:npm/@org/sdk", "1.0.0 || 2.0.0", npm("@org/sdk", "2.0.0"), true],
  ["pkg:npm/%40org/sdk@1.0.0", undefined, npm("@org/sdk", "1.0.1"), false],
  ["pkg:npm/@org/sdk@1.0.0", undefined, npm("@org/sdk", "1.0.0"), true],
  ["pkg:pypi/Some_SDK", "<1.10", python("some-sdk", "1.9.post1"), true],
  ["pkg:pypi/some.sdk", "<1.10", python("some-sdk", "1.10rc1"), true],
  ["pkg:pypi/sdk", ">=1 <1.10", python("sdk", "1.10.0"), false],
  ["pkg:pypi/sdk", ">= 1, != 1.5", python("sdk", "2024.1.2.3"), true],
  ["pkg:pypi/sdk", "==1.2.* || 3", python("sdk", "3.0"), true],
  ["pkg:pypi/sdk", "<2", python("sdk", undefined), true],
])("%s %s against %j: %s", async (purl, versions, code, isRevoked) => {
  const file = await policyOf({ packages: [{ purl, versions, reason: "Bad" }] });
  const published = await readPolicy(JSON.parse(JSON.stringify(documentOf(file))), { path: "policy.yaml" });
  const reason = revocationOf([published], { pins: { servers: [{ name: "demo", code }] } });
  expect(reason).toEqual(isRevoked ? expect.stringMatching(/is revoked by policy.yaml: Bad$/) : undefined);
});

test.each([
  { purl: "some-sdk" },
  { purl: "pkg:cargo/sdk" },
  { purl: "pkg:npm/org/sdk" },
  { purl: "pkg:npm/sdk", versions: "before 2" },
  { purl: "pkg:npm/sdk", versions: "" },
  { purl: "pkg:pypi/sdk", versions: "^1.2" },
  { purl: "pkg:npm/sdk@1.0.0", versions: "<2" },
])("%j would match nothing, so it is refused", async (entry) => {
  const details = [expect.stringContaining("revoked.packages.0")];
  await expect(policyOf({ packages: [entry] })).rejects.toMatchObject({ code: "invalid-input", details });
});

test("a policy that uses nothing new is published as earlier releases read it", async () => {
  const digests = [`sha256:${"a".repeat(64)}`];
  expect(JSON.parse(JSON.stringify(documentOf(await policyOf({ digests }))))).toEqual({
    revoked: { digests, keys: [] },
  });
});
