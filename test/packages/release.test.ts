import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, it } from "vitest";
import { SANDBOX_PROGRAM } from "../../lib/launch/confine/program.ts";
import { example } from "../support/cli.ts";
import { execute } from "../support/programs.ts";
import { scratch } from "../support/scratch.ts";

const root = resolve(import.meta.dirname, "../..");
// Node 22 comes with npm 10, and Node 24 with npm 11.
const NODES = {
  [`this Node (${process.version})`]: dirname(process.execPath),
  "Node 22": join(root, ".tools/node22/bin"),
  "Node 24": join(root, ".tools/node24/bin"),
};
const [own, node22, node24] = Object.values(NODES);
const absent = Object.values(NODES).filter((bin) => !existsSync(bin));
if (absent.length > 0 && process.env.CI === "true") throw new Error(`CI needs ${absent.join(" and ")}`);

function npm(bin, cwd, ...args) {
  const env = { ...process.env, PATH: [bin, process.env.PATH].join(delimiter), SKILLOCI_DIST: undefined };
  return execute("npm", [...args, "--prefer-offline", "--no-audit", "--no-fund"], { cwd, env });
}

async function succeeds(running) {
  const { code, stdout, stderr } = await running;
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

async function packed(bin, cwd) {
  const folder = scratch();
  // The README relies on this printing the file's name and nothing else.
  const name = await succeeds(npm(bin, cwd, "pack", "--silent", "--pack-destination", folder));
  return join(folder, name.trim());
}

async function installedLocally(bin, source) {
  const project = scratch({ "package.json": '{ "type": "module" }' });
  await succeeds(npm(bin, project, "install", source));
  return project;
}

async function installedGlobally(bin, source, prefix = scratch()) {
  await succeeds(npm(bin, prefix, "install", "--global", "--prefix", prefix, source));
  return join(prefix, "bin");
}

/** Returns what `pull` warned of. */
async function pushPullVerify(...folders) {
  const options = {
    cwd: scratch(),
    env: { PATH: folders.join(delimiter), HOME: scratch(), SKILLOCI_KEY_PASSWORD: "" },
  };
  const skilloci = async (...args) => JSON.parse(await succeeds(execute("skilloci", [...args, "--json"], options)));
  // There is no git on this PATH, and `push` needs it for a source inside a repository.
  const source = scratch();
  cpSync(example, source, { recursive: true });
  await skilloci("keygen", "--output", "team");
  const { digest } = await skilloci("push", "oci:registry:1.0.0", source, "--key", "team.key");
  const pulled = await skilloci("pull", "oci:registry:1.0.0", "--key", "team.pub", "--harness", "claude,codex");
  expect(await skilloci("verify")).toMatchObject({ ok: true, bundles: [{ digest }] });
  return pulled.next.join("\n");
}

describe.skipIf(absent.length > 0)("the package", () => {
  let tarball, gitUrl, projectFromGit;

  // The working tree, committed to a repository of its own. Each build from git installs the dev dependencies.
  beforeAll(async () => {
    const cwd = scratch();
    const listed = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: root });
    for (const path of String(listed).split("\0")) {
      if (path && existsSync(join(root, path))) cpSync(join(root, path), join(cwd, path));
    }
    const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
    for (const args of [["init"], ["add", "."], [...identity, "commit", "-m", "Test"]]) {
      await succeeds(execute("git", args, { cwd }));
    }
    symlinkSync(join(root, "node_modules"), join(cwd, "node_modules"));
    gitUrl = `git+${pathToFileURL(cwd)}`;
    [tarball, projectFromGit] = await Promise.all([packed(own, cwd), installedLocally(node24, gitUrl)]);
  });

  it("holds only what users need, and the licences of what it bundles", () => {
    const installed = join(scratch(), "package");
    const paths = String(execFileSync("tar", ["-xvzf", tarball, "-C", dirname(installed)])).match(
      /(?<=^package\/).+/gm,
    );
    const allowed = [
      /^(LICENSE|README\.md|package\.json)$/,
      /^dist\/([\w.-]+\.(cjs|bin)|index\.js|THIRD-PARTY-LICENSES\.txt|types\/.+\.d\.ts)$/,
      /^docs\/.+\.(md|yml|json|png)$/,
      /^schemas\/.+\.schema\.json$/,
    ];
    expect(paths.filter((path) => !allowed.some((pattern) => pattern.test(path)))).toEqual([]);
    expect(readdirSync(join(projectFromGit, "node_modules")).filter((name) => !name.startsWith("."))).toEqual([
      "skilloci",
    ]);

    const code = paths.filter((path) => path.endsWith(".cjs")).map((path) => readFileSync(join(installed, path)));
    // The MCP client names a page of its own project, in docs/migration.
    const pagesNamed = code.join("").match(/(?<= )docs\/(?!migration\/)[\w/-]+\.md/g);
    expect(paths).toEqual(
      expect.arrayContaining([...pagesNamed, "schemas/manifest.schema.json", `dist/${SANDBOX_PROGRAM}`]),
    );
    const licences = readFileSync(join(installed, "dist/THIRD-PARTY-LICENSES.txt"), "utf8");
    for (const name of ["undici", "tar-stream", "@sigstore/verify", "valibot", "landstrip"])
      expect(licences).toContain(`= ${name} `);
  });

  it.each(Object.entries(NODES))("installs globally from the tarball, and works on %s", async (_, bin) => {
    expect(await pushPullVerify(await installedGlobally(bin, tarball), bin)).not.toContain("PATH");
  });

  it.each(Object.entries(NODES))("installs into a project from a git URL, and works on %s", async (_, bin) => {
    await pushPullVerify(join(projectFromGit, "node_modules/.bin"), bin);
  });

  it("installs globally from a git URL with npm 10, and again over that with npm 11", async () => {
    const prefix = scratch();
    for (const [bin, major] of [
      [node22, "10"],
      [node24, "11"],
    ]) {
      expect((await succeeds(npm(bin, prefix, "--version"))).split(".")[0]).toBe(major);
      await pushPullVerify(await installedGlobally(bin, gitUrl, prefix), bin);
    }
  }, 900_000);

  it("serves the manual's strict TypeScript program, with no other types installed", async () => {
    const cwd = await installedLocally(own, tarball);
    const [, program] = /```ts\n(.*?)```/s.exec(readFileSync(join(root, "docs/reference/library.md"), "utf8"));
    const misuse = "// @ts-expect-error\nexport const misuse = () => push({ reference: 1 });\n";
    writeFileSync(join(cwd, "main.ts"), program + misuse);
    const compilerOptions = { strict: true, module: "nodenext", target: "es2022", types: [], skipLibCheck: false };
    writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["main.ts"] }));
    await succeeds(execute(process.execPath, [join(root, "node_modules/typescript/bin/tsc")], { cwd }));

    for (const bin of Object.values(NODES)) {
      const project = scratch();
      cpSync(example, join(project, "team-skills"), { recursive: true });
      const options = { cwd: project, env: { HOME: scratch() } };
      const printed = await succeeds(execute(join(bin, "node"), [join(cwd, "main.js")], options));
      expect(printed).toMatch(/^repo-lifecycle is intact: true\nregistry-not-found 6\n$/);
    }
  });
});
