import canonicalize from "canonicalize";
import { sha256 } from "../../support/digest.ts";
import type { Json, JsonObject } from "../../support/json.ts";
import type { DataEntry } from "../desired.ts";
import { checkEdit, readAt } from "./checked.ts";
import {
  commentsIn,
  type Document,
  isEmpty,
  isList,
  isTable,
  type Path,
  prefixesOf,
  samePath,
  sameValue,
} from "./document.ts";
import type { Trace } from "./trace.ts";

export type EntryState = "absent" | "same" | "different";

export function inspectData(document: Document, entry: DataEntry): EntryState {
  if (entry.kind === "item") return itemsAt(document, entry).some((item) => matches(item, entry)) ? "same" : "absent";
  const value = readAt(document, entry.at);
  return value === undefined ? "absent" : matches(value, entry) ? "same" : "different";
}

/** One change to a JSON or TOML file, made of small edits that are each checked. */
export class DataEditor {
  document: Document;
  private created: string[][];
  private opened: string[][];
  private needs: NonNullable<Trace["needs"]>;

  constructor(document: Document, trace: Trace) {
    this.document = document;
    this.created = [...(trace.created ?? [])];
    this.opened = [...(trace.opened ?? [])];
    this.needs = structuredClone(trace.needs ?? []);
  }

  get trace(): Trace {
    const { created, opened, needs } = this;
    return Object.fromEntries(Object.entries({ created, opened, needs }).filter(([, list]) => list.length > 0));
  }

  apply(remove: readonly DataEntry[], add: readonly DataEntry[]): void {
    const staying = new Set(add.map(idOf));
    const leaving = remove.filter((entry) => !staying.has(idOf(entry)));
    const waiting = new Set(add);
    for (const entry of leaving) {
      if (inspectData(this.document, entry) === "absent") continue;
      const successor = [...waiting].find((next) => this.succeeds(next, entry));
      const position = this.positionOf(entry);
      if (successor) this.add(successor, position);
      else this.write(entry.at, undefined, position);
      if (successor) waiting.delete(successor);
    }
    for (const entry of waiting) this.add(entry);
    for (const entry of leaving) this.prune(entry.at);
    this.releaseNeeds(leaving);
  }

  /** Some harnesses approve a list's items by position, so a new version takes the place of the old. */
  private succeeds(next: DataEntry, old: DataEntry): boolean {
    const sameList = next.kind === "item" && old.kind === "item" && samePath(next.at, old.at);
    return sameList && inspectData(this.document, next) === "absent";
  }

  private positionOf(entry: DataEntry): number | undefined {
    if (entry.kind === "key") return undefined;
    return itemsAt(this.document, entry).findLastIndex((item) => matches(item, entry));
  }

  private add(entry: DataEntry, position?: number): void {
    const present = inspectData(this.document, entry) === "same";
    for (const [at, value] of fieldsOf(entry.needs)) {
      if (!present && readAt(this.document, at) === undefined) {
        this.write(at, value);
        if (!this.needAt(at)) this.needs.push({ at, by: [] });
      }
      const need = this.needAt(at);
      if (need && !need.by.includes(idOf(entry))) need.by.push(idOf(entry));
    }
    if (present) return;
    const index = entry.kind === "item" ? (position ?? itemsAt(this.document, entry).length) : undefined;
    this.write(entry.at, entry.value, index);
  }

  private releaseNeeds(leaving: readonly DataEntry[]): void {
    const gone = leaving.map(idOf);
    for (const need of this.needs) need.by = need.by.filter((id) => !gone.includes(id));
    for (const entry of leaving) {
      for (const [at, value] of fieldsOf(entry.needs)) {
        const need = this.needAt(at);
        if (!need || need.by.length > 0) continue;
        this.needs = this.needs.filter((other) => other !== need);
        if (!sameValue(readAt(this.document, at), value) || this.userJoined(entry, at)) continue;
        this.write(at, undefined);
        this.prune(at.slice(0, -1));
      }
    }
  }

  /** What we made for the entry is still in use, so the user's own entries now rely on the field. */
  private userJoined(entry: DataEntry, field: Path): boolean {
    const ownPaths = prefixesOf(entry.at).filter((path) => !samePath(path, field.slice(0, path.length)));
    return ownPaths.some((path) => has(this.created, path));
  }

  private needAt(at: Path): { by: string[] } | undefined {
    return this.needs.find((need) => samePath(need.at, at));
  }

  /** Sets or, with no value, removes a key or a list's item. */
  private write(at: readonly string[], value: Json | undefined, index?: number): void {
    const before = this.document;
    const path = index === undefined ? at : [...at, index];
    const list = before.valueAt(at);
    const inserted = value === undefined ? [] : [value];
    const meant = index === undefined ? value : (isList(list) ? list : []).toSpliced(index, 1, ...inserted);
    const { text, opened } =
      value === undefined ? { text: before.drop(path), opened: undefined } : before.put(path, value);
    this.document = checkEdit(before, text, at, meant);
    for (const parent of prefixesOf(at).slice(0, path.length)) {
      if (!before.rangeOf(parent) && !has(this.created, parent)) this.created.push(parent);
      if (opened && samePath(opened, parent) && !has(this.opened, parent)) this.opened.push(parent);
    }
  }

  /** Removes the tables and lists that we created on this path and that are now empty, innermost first. */
  private prune(at: readonly string[]): void {
    for (const path of prefixesOf(at).reverse()) {
      if (!has(this.created, path) && !has(this.opened, path)) continue;
      const before = this.document;
      const value = before.valueAt(path);
      const range = before.rangeOf(path);
      const unused = isEmpty(value) && range && commentsIn(before, range).length === 0;
      if (unused && has(this.created, path)) {
        this.document = checkEdit(before, before.drop(path), path, undefined);
      } else if (has(this.opened, path)) {
        this.document = checkEdit(before, before.close(path), path, value);
      }
      const exists = this.document.rangeOf(path) !== undefined;
      if (!exists) this.created = without(this.created, path);
      if (!exists || this.document !== before) this.opened = without(this.opened, path);
    }
  }
}

function itemsAt(document: Document, entry: DataEntry): readonly Json[] {
  const list = readAt(document, entry.at, "list");
  return isList(list) ? list : [];
}

function matches(found: Json, { value, mayLose = [] }: DataEntry): boolean {
  if (!isTable(found) || !isTable(value)) return sameValue(found, value);
  const kept = Object.entries(value).filter(([key]) => Object.hasOwn(found, key) || !mayLose.includes(key));
  return sameValue(found, Object.fromEntries(kept));
}

function idOf({ kind, at, value }: DataEntry): string {
  return sha256(canonicalize(kind === "key" ? [at] : [at, value]) ?? "").slice(0, 12);
}

/** The leaves of `needs`, so that a field can join a table that the user already has. */
function fieldsOf(fields: JsonObject = {}, parent: readonly string[] = []): [string[], Json][] {
  return Object.entries(fields).flatMap(([key, value]): [string[], Json][] =>
    isTable(value) && !isEmpty(value) ? fieldsOf(value, [...parent, key]) : [[[...parent, key], value]],
  );
}

function has(paths: readonly Path[], path: Path): boolean {
  return paths.some((other) => samePath(other, path));
}

function without(paths: readonly string[][], path: Path): string[][] {
  return paths.filter((other) => !samePath(other, path));
}
