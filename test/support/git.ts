import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { newPublisher, newUser } from "./cli.ts";
import { loginOf, serve } from "./http.ts";
import { scratch, writeTree } from "./scratch.ts";

const IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
const ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

/** A folder of real repositories that stands in for github.com, through each user's own `insteadOf` rule. */
export function newForge() {
  const root = scratch();
  const config = (base = `file://${root}/`, more = "") => ({
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: join(scratch({ config: `[url "${base}"]\ninsteadOf = https://github.com/\n${more}` }), "config"),
  });
  return {
    root,
    config,
    repository: (name, files) => newRepository(join(root, name), files),
    newUser: (env = {}) => newUser({ ...config(), ...env }),
    newPublisher: (env = {}) => newPublisher({ ...config(), ...env }),
  };
}

function newRepository(folder, files) {
  mkdirSync(folder, { recursive: true });
  const git = (...args) =>
    execFileSync("git", ["-C", folder, ...IDENTITY, ...args], { env: ENV, stdio: "pipe", encoding: "utf8" }).trim();
  /** An object is written as JSON, and null deletes. Gives the commit. */
  function commit(changes, { tag, amend } = {}) {
    for (const [path, content] of Object.entries(changes)) {
      if (content === null) rmSync(join(folder, path), { recursive: true });
      else writeTree(folder, { [path]: typeof content === "string" ? content : JSON.stringify(content) });
      git("add", "--all", "--force", "--", path);
    }
    git("commit", "--allow-empty", "-m", amend ? "Rewritten" : "Change", ...(amend ? ["--amend"] : []));
    if (tag) git("tag", "--force", "--annotate", "-m", tag, tag);
    return git("rev-parse", "HEAD");
  }
  git("init", "--initial-branch=main");
  return { folder, git, commit, first: commit(files) };
}

/** The real `git http-backend`, behind a login. */
export function serveGit(root, login) {
  return serve(({ method, headers, url, body }) => {
    if (loginOf(headers.authorization)?.join(":") !== login)
      return { status: 401, headers: { "www-authenticate": 'Basic realm="git"' } };
    const env = {
      ...ENV,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      REQUEST_METHOD: method,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      CONTENT_TYPE: headers["content-type"],
      HTTP_CONTENT_ENCODING: headers["content-encoding"],
      HTTP_GIT_PROTOCOL: headers["git-protocol"],
    };
    const { stdout } = spawnSync("git", ["http-backend"], { env, input: body, maxBuffer: 2 ** 28 });
    const end = stdout.indexOf("\r\n\r\n");
    const lines = stdout.subarray(0, end).toString().split("\r\n");
    const { Status = "200", ...fields } = Object.fromEntries(lines.map((line) => line.split(": ")));
    return { status: Number.parseInt(Status, 10), headers: fields, body: stdout.subarray(end + 4) };
  });
}

export const textIn = (user, path) => readFileSync(join(user.project, path), "utf8");
export const lockedBy = (user) => JSON.parse(textIn(user, "skilloci.lock.json")).bundles;

/** Someone new, in a clone that has this user's lockfile. */
export function colleagueOf(user, colleague, edit = (text) => text) {
  writeTree(colleague.project, { "skilloci.lock.json": edit(textIn(user, "skilloci.lock.json")) });
  return colleague;
}
