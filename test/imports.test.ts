import { posix } from "node:path";
import { transformSync } from "esbuild";
import { describe, expect, it } from "vitest";
import { knownProfiles } from "../lib/harness/catalog.ts";
import { sourceFiles } from "./support/code.ts";
import { testContext } from "./support/scratch.ts";

const files = sourceFiles().map(({ path, text }) => ({
  path,
  imports: (text.match(/(?<=(?:from |import\()")\.[^"]+\.ts(?=")/g) ?? []).map((to) => posix.join(path, "..", to)),
  code: transformSync(text, { loader: "ts", minifyWhitespace: true }).code,
}));
const inside = (pattern) => files.filter(({ path }) => pattern.test(path));

// Each imports only from those before it.
const ORDER = `errors.ts context.ts support oci git trust bundle source search install store launch pins harness plugin
  session.ts project resolve sync follow check sbom publish catalog operations index.ts cmd`.split(/\s+/);
const rankOf = (path) => ORDER.indexOf(path.replace(/^lib\//, "").split("/")[0]);

describe("imports point one way", () => {
  it("every folder has a place in the order", () => {
    expect(files.map(({ path }) => path).filter((path) => rankOf(path) < 0)).toEqual([]);
  });

  it("and imports only from those before it", () => {
    const edges = files.flatMap(({ path, imports }) => imports.map((to) => ({ path, to })));
    expect(edges.length).toBeGreaterThan(1000);
    expect(edges.filter(({ path, to }) => rankOf(to) > rankOf(path))).toEqual([]);
  });

  it.each([
    ["no operation imports another", /^lib\/operations\//, /^lib\/operations\//],
    [
      "install/ knows nothing of registries, signatures or sources",
      /^lib\/install\//,
      /^lib\/(oci|git|trust|source)\//,
    ],
    ["the launcher never fetches", /^lib\/launch\//, /^lib\/(oci\/(?!manifest)|git\/|source\/)/],
  ])("%s", (_, from, forbidden) => {
    const edges = inside(from).flatMap(({ path, imports }) => imports.map((to) => ({ path, to })));
    expect(edges).not.toHaveLength(0);
    expect(edges.filter(({ to }) => forbidden.test(to))).toEqual([]);
  });
});

it("lib/ never prints or exits", () => {
  // Template literals are left out: they hold the scripts that we write for harnesses.
  const withoutTemplates = (code) => code.replace(/`(?:\\.|[^`\\])*`/gs, "");
  const offenders = inside(/^lib\//).flatMap(({ path, code }) =>
    (withoutTemplates(code).match(/\bconsole\.\w+|process\.(exit|stdout|stderr)\w*/g) ?? []).map(
      (use) => `${path}: ${use}`,
    ),
  );
  expect(offenders).toEqual([]);
});

it("only profiles, packagings and the dialect readers name a harness", async () => {
  // These ids are also plain words.
  const ids = (await knownProfiles(testContext()))
    .map(({ id }) => id)
    .filter((id) => !["agents", "cursor"].includes(id));
  expect(ids).toContain("codex");
  // An id as a value, or a harness's dot-folder. A hint may give one as an example, and hook variables are protocol.
  const named = new RegExp(`["'\`](${ids.join("|")})["'\`]|["'\`/]\\\\?\\.(${ids.join("|")}|cursor)\\b`, "g");
  const offenders = inside(/^(?!lib\/harness\/profiles\/|lib\/plugin\/packagings\/|lib\/source\/dialects\/)/).flatMap(
    ({ path, code }) => (code.match(named) ?? []).map((name) => `${path}: ${name}`),
  );
  expect(offenders).toEqual([]);
});
