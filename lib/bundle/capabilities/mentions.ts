import { posix } from "node:path";
import type { FileEntry, Hook } from "../model.ts";
import { findFile } from "../paths.ts";

const PATH = /(?<![\w.@-])[\w.@-]*(?:\/[\w.@-]*)+|(?<=["'`])[\w.-]+(?=["'`])|(?<![\w-])[\w-]*(?:\.[\w-]+)+/g;
/** A name that many files share, such as `SKILL.md`, says nothing without its folder. */
const MAX_NAMESAKES = 3;

/** Finds the files of an inventory that a text names, by the end of their path or by their folder. */
export class Mentions {
  readonly #files: readonly FileEntry[];
  readonly #byName = new Map<string, Set<string>>();

  constructor(files: readonly FileEntry[]) {
    this.#files = files;
    for (const { path } of files) {
      for (let place = path; place !== "."; place = posix.dirname(place)) {
        const name = posix.basename(place);
        this.#byName.set(name, (this.#byName.get(name) ?? new Set<string>()).add(place));
      }
    }
  }

  /** The files that a text names one by one. */
  in(text: string): string[] {
    return this.placesIn(text).filter((place) => findFile(this.#files, place));
  }

  /** The files and folders that a text names. */
  placesIn(text: string): string[] {
    const places = new Set<string>();
    for (const word of text.match(PATH) ?? []) {
      // Most words end in no file's name.
      if (!word.endsWith("/") && !word.endsWith(".") && !this.#byName.has(word.slice(word.lastIndexOf("/") + 1)))
        continue;
      for (const place of this.#placesOf(word)) places.add(place);
    }
    return [...places];
  }

  #placesOf(word: string): string[] {
    const segments = word.split("/").filter((segment) => !/^\.*$/.test(segment));
    const namesakes = [...(this.#byName.get(segments.at(-1) ?? "") ?? [])];
    for (let start = 0; namesakes.length > 0 && start < segments.length; start++) {
      const ending = `/${segments.slice(start).join("/")}`;
      const found = namesakes.filter((place) => `/${place}`.endsWith(ending));
      if (found.length > 0) return found.length <= MAX_NAMESAKES ? found : [];
    }
    return [];
  }
}

export function wordsOfHook({ run = [], shell = "" }: Hook): string {
  return [...run.map((word) => `"${word}"`), shell].join(" ");
}
