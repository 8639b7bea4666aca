import { textOf } from "../../support/files.ts";
import { defined, unlessEmpty } from "../../support/values.ts";
import { secretsNamedIn } from "../access.ts";
import { hooksOf } from "../hook-dialects/earlier.ts";
import { LIMITS } from "../limits.ts";
import { collecting } from "../load.ts";
import type { Bundle } from "../model.ts";
import { namedHooks } from "../parts.ts";
import { filesUnder, findFile } from "../paths.ts";
import { Mentions, wordsOfHook } from "./mentions.ts";
import { secretFinder } from "./named-secrets.ts";
import { foldersOfSkill, type Scan, type TextScan, textsOf } from "./scanned.ts";
import { isProse } from "./scripts.ts";
import { scanText } from "./text.ts";

const REACHES_OUT = /\.\.\/|PLUGIN_ROOT|extensionPath/;
const MAX_FOLLOWED_BYTES = 1024 * 1024;

/** Reads the files that decide what a bundle can do. What its config says of them is passed over. */
export function scanBundle(whole: Bundle): Scan {
  const bundle = collecting(whole);
  const { files, components } = bundle;
  let known: Mentions | undefined;
  const mentions = (): Mentions => (known ??= new Mentions(files));
  const scanned = (path: string): TextScan => {
    const entry = findFile(files, path);
    if (!entry) return {};
    if (entry.size > LIMITS.textBytes) return { unreadable: true };
    const bytes = bundle.read(path);
    const text = textOf(bytes);
    const outward = REACHES_OUT.test(text) ? text.split("\n").filter((line) => REACHES_OUT.test(line)) : [];
    const names = outward.length > 0 ? unlessEmpty(mentions().in(outward.join("\n"))) : undefined;
    return defined({ ...scanText(bytes, text, path), names });
  };
  const texts = [...new Set(textsOf(bundle).map(({ path }) => path))].flatMap((path): Scan["texts"] => {
    const found = unlessEmpty(scanned(path));
    return found ? [[path, found]] : [];
  });
  const runs = components.hooks.length + Object.keys(components.mcpServers).length > 0;
  return { texts, ...(runs ? scanPrograms(bundle, mentions()) : { hookFiles: [], secrets: [] }) };
}

function scanPrograms(bundle: Bundle, mentions: Mentions): Omit<Scan, "texts"> {
  const { files, components } = bundle;
  const folders = components.skills.flatMap(foldersOfSkill).filter((folder) => folder !== ".");
  const inSkills = new Set(folders.flatMap((folder) => filesUnder(files, folder).map(({ path }) => path)));
  // A word such as "skills" or "docs" would otherwise take in most of the bundle.
  const isTaken = (path: string): boolean => !inSkills.has(path) && !isProse(path);
  const filesAt = remembered((place) => {
    const inside = filesUnder(files, place).map(({ path }) => path);
    return inside.length > 0 ? inside.filter(isTaken) : [place];
  });
  const namedBy = remembered((path) => {
    const isFollowed = !isProse(path) && (findFile(files, path)?.size ?? Infinity) <= MAX_FOLLOWED_BYTES;
    return isFollowed ? mentions.placesIn(textOf(bundle.read(path))) : [];
  });
  // A folder is opened once, however many files name it.
  const filesOf = remembered((words) => {
    const [places, reached] = [new Set(mentions.placesIn(words)), new Set<string>()];
    for (const place of places)
      for (const path of filesAt(place)) {
        if (reached.has(path)) continue;
        reached.add(path);
        for (const next of namedBy(path)) places.add(next);
      }
    return [...reached].sort();
  });
  const hooks = namedHooks(components.hooks).map((hook) => [hook.name, wordsOfHook(hook)] as const);
  const servers = Object.entries(components.mcpServers).flatMap(([name, server]) =>
    server.type === "stdio" ? [[name, wordsOfHook({ on: "", run: [server.command, ...server.args] })] as const] : [],
  );
  const secretsIn = secretFinder(bundle);
  const secretsOf = (words: string): string[] => [...new Set([...secretsNamedIn(words), ...secretsIn(filesOf(words))])];
  const failClosed = unlessEmpty(
    hooksOf(bundle).flatMap(({ required }, at) => (required && !components.hooks[at]?.required ? [at] : [])),
  );
  return {
    ...(failClosed && { failClosed }),
    hookFiles: hooks.map(([name, words]) => [name, filesOf(words)]),
    secrets: [
      ...hooks.map(([name, words]): [string, string[]] => [`hook:${name}`, secretsOf(words)]),
      ...servers.map(([name, words]): [string, string[]] => [`server:${name}`, secretsOf(words)]),
    ],
  };
}

function remembered(work: (key: string) => string[]): (key: string) => string[] {
  const known = new Map<string, string[]>();
  return (key) => {
    const result = known.get(key) ?? work(key);
    known.set(key, result);
    return result;
  };
}
