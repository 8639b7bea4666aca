import { stringify } from "yaml";
import type { AdapterSettings, Bundle, GeneratedFile } from "../../bundle/model.ts";
import { sha256 } from "../../support/digest.ts";
import { compareText, formatJson, type JsonObject } from "../../support/json.ts";
import type { Profile } from "../profile.ts";
import type { ContentSurvey } from "../texts/survey.ts";
import {
  ADAPTER_FOLDER,
  ADAPTER_INDEX,
  ADAPTER_VERSION,
  type AdapterEntry,
  type AdapterFile,
  type AdapterNote,
} from "./format.ts";

/** Working it out hashes the whole inventory, which a bundle without code can be spared. */
export type CodeId = string | (() => string);

/** An adapter while it is being written. */
export class AdapterDraft {
  readonly entries: AdapterEntry[] = [];
  readonly notes: AdapterNote[] = [];
  readonly bindings: NonNullable<AdapterSettings["bindings"]>;
  readonly #files: AdapterFile[] = [];
  readonly #contents = new Map<string, Buffer>();
  #codeId: CodeId;

  constructor(
    readonly bundle: Bundle,
    readonly profile: Profile,
    codeId: CodeId,
  ) {
    this.#codeId = codeId;
    this.bindings = bundle.components.adapters[profile.id]?.bindings ?? {};
  }

  get codeId(): string {
    if (typeof this.#codeId !== "string") this.#codeId = this.#codeId();
    return this.#codeId;
  }

  /** A file to install into a slot. */
  addFile(file: Omit<AdapterFile, "from">, content: string | Buffer): void {
    const from = [ADAPTER_FOLDER, file.scope, file.slot, file.name].filter(Boolean).join("/");
    this.#contents.set(from, Buffer.from(content));
    this.#files.push({ ...file, from });
  }

  /** A file for the launcher, which finds it in the store by the hash returned. */
  addStored(name: string, content: string): string {
    this.#contents.set(`${ADAPTER_FOLDER}/${name}`, Buffer.from(content));
    return sha256(content);
  }

  /** The files so far, each with its content. */
  slotted(): (AdapterFile & { readonly content: Buffer })[] {
    return this.#files.map((file) => ({ ...file, content: this.#contents.get(file.from) ?? Buffer.alloc(0) }));
  }

  finish(survey?: ContentSurvey): GeneratedFile[] {
    const lists = Object.entries({ files: this.#files, entries: this.entries, notes: this.notes, ...survey });
    const index = { version: ADAPTER_VERSION, ...Object.fromEntries(lists.filter(([, list]) => list.length > 0)) };
    return [...this.#contents, [ADAPTER_INDEX, Buffer.from(formatJson(index))] as const]
      .map(([path, content]) => ({ path, content }))
      .sort((a, b) => compareText(a.path, b.path));
  }
}

export function withFrontmatter(fields: JsonObject, body: string): string {
  return Object.keys(fields).length === 0 ? body : `---\n${stringify(fields, { lineWidth: 0 })}---\n${body}`;
}
