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
const ORDER =
  `errors.ts context.ts support oci git trust bundle source search install store settings mcp managed launch pins harness plugin
  session.ts project resolve sync follow import check sbom publish catalog operations index.ts cmd`.split(/\s+/);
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
    ["the launcher never fetches", /^lib\/launch\//, /^lib\/(oci\/(?!manifest)|git\/(?!worktree)|source\/)/],
  ])("%s", (_, from, forbidden) => {
    const edges = inside(from).flatMap(({ path, imports }) => imports.map((to) => ({ path, to })));
    expect(edges).not.toHaveLength(0);
    expect(edges.filter(({ to }) => forbidden.test(to))).toEqual([]);
  });
});

describe("there is one way", () => {
  const matching = (pattern, among = files) =>
    among
      .filter(({ code }) => pattern.test(code))
      .map(({ path }) => path)
      .sort();

  it("to start a bundle's code: the other files that start a program start only our own or the user's tools", () => {
    expect(matching(/"(node:child_process|cross-spawn|@modelcontextprotocol\/client\/stdio)"|\bquickSpawn\b/)).toEqual([
      "lib/check/launcher.ts", // skilloci
      "lib/follow/auto-pull.ts", // skilloci
      "lib/git/program.ts",
      "lib/git/worktree.ts",
      "lib/harness/probe/cli.ts", // a harness
      "lib/launch/confine/background.ts", // a shell that waits for a hook's background processes
      "lib/launch/confine/installed.ts", // for launch/spawn.ts
      "lib/launch/confine/landstrip.ts", // the same
      "lib/launch/confine/start.ts", // the same
      "lib/launch/hook/process.ts", // the same
      "lib/launch/hook/tool-call.ts", // skilloci
      "lib/launch/lifetime.ts", // a shell that waits for the launcher's end
      "lib/launch/platform-spawn.ts",
      "lib/launch/refresh.ts", // skilloci
      "lib/launch/restore.ts", // skilloci
      "lib/oci/credentials/helper.ts", // a credential helper
      "lib/pins/tool.ts", // npm, uv or a container engine; for a server's packages, through launch/spawn.ts
      "lib/settings/program.ts", // a keychain's program, or the user's own command
      "lib/support/quick-spawn.ts",
      "lib/trust/sign-with-kms.ts", // cosign
    ]);
  });

  it("to start git in the user's repository, and one for repositories that we fetch", () => {
    expect(matching(/\b(spawn\w*|exec\w*|capture|findProgram)\("git"/)).toEqual([
      "lib/git/program.ts",
      "lib/git/worktree.ts",
    ]);
  });

  it("to find a repository's top, beside the search for a project's root", () => {
    expect(matching(/\b(join|resolve)\([\w.]+,"\.git"/)).toEqual(["lib/git/worktree.ts"]);
  });

  it("to find the install that a launcher call belongs to", () => {
    const launcher = inside(/^lib\/launch\//);
    expect(matching(/store,"projects"/, launcher)).toEqual(["lib/launch/caller.ts", "lib/launch/revocation-cache.ts"]);
    // These two ask what a `pull` in this folder would do.
    expect(matching(/\bfindRoot\(/, launcher)).toEqual(["lib/launch/behind.ts", "lib/launch/stamp.ts"]);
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
  const offenders = inside(
    /^(?!lib\/harness\/profiles\/|lib\/plugin\/packagings\/|lib\/managed\/harnesses\/|lib\/source\/dialects\/|lib\/bundle\/hook-dialects\/|lib\/launch\/confine\/harness-places)/,
  ).flatMap(({ path, code }) => (code.match(named) ?? []).map((name) => `${path}: ${name}`));
  expect(offenders).toEqual([]);
});
