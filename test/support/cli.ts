import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { newKey } from "./key-pair.ts";
import { execute, toolPath } from "./programs.ts";
import { scratch } from "./scratch.ts";

export const dist = resolve(process.env.SKILLOCI_DIST ?? join(import.meta.dirname, "../../dist"));
export const cli = join(dist, "skilloci.cjs");
/** The tests run against the binary where SKILLOCI_BINARY names one. */
export const binary = process.env.SKILLOCI_BINARY && resolve(process.env.SKILLOCI_BINARY);
/** The words that start the CLI under test. */
export const command = binary ? [binary] : [process.execPath, cli];
export const example = resolve(import.meta.dirname, "../../testdata/repo-lifecycle");

/** Someone with a home of their own and the built CLI on PATH, standing in an empty project. */
export function newUser(extraEnv = {}) {
  const home = scratch();
  const project = scratch();
  const bin = scratch();
  mkdirSync(join(project, ".git"));
  symlinkSync(binary || cli, join(bin, "skilloci"));
  const env = {
    HOME: home,
    USERPROFILE: home,
    SKILLOCI_HOME: join(home, "skilloci"),
    SKILLOCI_CACHE: join(home, "cache"),
    SKILLOCI_KEY_PASSWORD: "",
    PATH: [bin, dirname(process.execPath), toolPath].join(delimiter),
    ...extraEnv,
  };
  const run = (args, options = {}) =>
    execute(command[0], [...command.slice(1), ...args], { cwd: project, ...options, env: { ...env, ...options.env } });

  /** The `--json` document, with the exit code as `exit`. */
  async function json(args, options) {
    const { code, stdout } = await run([...args, "--json"], options);
    return { ...JSON.parse(stdout), exit: code };
  }

  /** The `--json` document of a command that has to succeed. */
  async function ok(args, options) {
    const document = await json(args, options);
    if (document.exit !== 0) throw new Error(`skilloci ${args.join(" ")}: ${JSON.stringify(document.error, null, 2)}`);
    return document;
  }

  return { home, project, env, run, json, ok };
}

/**
 * A user with a signing key, which `push` finds through SKILLOCI_KEY.
 * Only with `keygen` is it encrypted, because unlocking it takes most of a small push's time.
 */
export async function newPublisher(extraEnv = {}, { keygen = false } = {}) {
  const { key, pub } = keygen ? await generatedKey() : newKey();
  return { ...newUser({ SKILLOCI_KEY: key, ...extraEnv }), privateKey: key, publicKey: pub };
}

async function generatedKey() {
  const prefix = join(scratch(), "team");
  await newUser().ok(["keygen", "--output", prefix]);
  return { key: `${prefix}.key`, pub: `${prefix}.pub` };
}
