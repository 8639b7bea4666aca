import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { isWithin } from "../support/files.ts";
import type { Checkout } from "./checkout.ts";
import { type FetchedCommit, fetchObjects } from "./fetch.ts";
import { type ListedObject, SUBMODULE } from "./objects.ts";
import { runGit } from "./program.ts";
import { type GitRemote, parseGitReference, urlOf } from "./reference.ts";
import type { PathScope } from "./scope.ts";

const AMONG_PARTS = /(^|\/)(skills|commands|agents|hooks)(\/|$)/;
const DECLARES_PARTS =
  /(^|\/)(SKILL\.md|\.?(mcp|lsp)\.json|(hooks|plugin|marketplace|gemini-extension)\.json|skilloci\.ya?ml)$/;
const PROMPT = /(^|\/)(skills|commands|agents|hooks|references?)\/(.*\/)?(?!README\.)[^/]*\.(md|toml|json)$/;
const SCRIPT = /\.([cm]?[jt]s|py|rb|(ba|z)?sh|ps1)$|(^|\/)(bin|hooks|scripts)\/[^/.]+$/;
const FOR_DEVELOPERS = /(^|\/)(\.github|tests?|__tests__|spec|docs?|examples?)\/|[._](test|spec)\.\w+$/;

/** Whether a submodule is asked for, lies among the parts, or is named by a part or by a script that one may run. */
export function isUsed(path: string, scope: PathScope, { folder, entries }: Checkout): boolean {
  if (scope.some((place) => isWithin(path, place))) return true;
  if (AMONG_PARTS.test(path) && !FOR_DEVELOPERS.test(path.replace(/^(.*\/)?skills\/[^/]+/, ""))) return true;
  const name = posix.basename(path).replace(/[^\w-]/g, "\\$&");
  // As a path, or as a word of one that a script joins.
  const mention = new RegExp(`(?<![\\w.-])${name}/|/${name}(?![\\w-]|\\.\\w)|[/,] ?["']${name}["']`);
  return entries.some(({ path: file, mode, problem }) => {
    if (problem || mode === SUBMODULE) return false;
    const mayUse = DECLARES_PARTS.test(file) || PROMPT.test(file) || (SCRIPT.test(file) && !FOR_DEVELOPERS.test(file));
    return mayUse && mention.test(readFileSync(join(folder, file), "utf8").replace(/\b\w+:\/\/\S+/g, ""));
  });
}

/** The repository that `.gitmodules` gives for a submodule. */
export async function remoteOfSubmodule(
  path: string,
  parent: GitRemote,
  fetched: FetchedCommit,
  listed: readonly ListedObject[],
  context: Context,
): Promise<GitRemote> {
  const file = listed.find((entry) => entry.path === ".gitmodules");
  if (file) await fetchObjects(parent, fetched, [file.object], context);
  const answer =
    file && (await runGit(fetched.gitDir, ["config", "-z", "--no-includes", "--blob", file.object, "--list"], context));
  const settings = (answer?.stdout.toString() ?? "").split("\0").map((line) => line.split("\n"));
  const section = settings.find(([key, value]) => key?.endsWith(".path") && value === path)?.[0]?.replace(/path$/, "");
  const url = settings.find(([key]) => key === `${section}url`)?.[1];
  if (!url) throw new SkillociError("invalid-input", ".gitmodules gives no address for it");
  if (!/^\.\.?\//.test(url)) return { repository: parseGitReference(url.replace(/^\//, "file:///")).repository };
  const base = parent.repository.startsWith("github:") ? urlOf({ repository: parent.repository }) : parent.repository;
  const [, origin = "", inner = ""] = /^([^/]*\/\/[^/]*)(.*)$/s.exec(base) ?? [];
  const absolute = inner.startsWith("//") ? "/" : "";
  return { repository: parseGitReference(origin + absolute + posix.join(inner, url)).repository, login: parent.login };
}
