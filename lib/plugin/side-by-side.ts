import { posix } from "node:path";
import type { Bundle, GeneratedFile } from "../bundle/model.ts";
import { filesUnder } from "../bundle/paths.ts";
import { formatJson, type JsonObject } from "../support/json.ts";
import { Draft, NO_VERSION, type Packaging, SUPPORT } from "./packaging.ts";
import { ALL_PACKAGINGS } from "./packagings/index.ts";
import { unfilledSettings } from "./settings.ts";
import { misplacedSkills } from "./skills.ts";

export interface PackagingReport {
  readonly id: string;
  /** The file that makes the folder a plugin of this format. */
  readonly manifest: string;
  /** The source keeps that file by hand, so it was left as it is. */
  readonly authored: boolean;
  /** What the bundle holds and this packaging does not carry, a sentence each. */
  readonly omissions: readonly string[];
}

export interface SideBySide {
  readonly version: string;
  readonly files: readonly GeneratedFile[];
  /** By new path, the file of the content to copy: skills, for the formats that need them flat. */
  readonly copies: ReadonlyMap<string, string>;
  /** The folders that hold nothing but the above. */
  readonly folders: readonly string[];
  readonly packagings: readonly PackagingReport[];
}

export const POSSIBLY_AUTHORED: readonly string[] = [
  ...new Set(ALL_PACKAGINGS.flatMap(({ manifest, authored = [] }) => [manifest, ...authored])),
];

/** Every packaging for one folder. `kept` names those of POSSIBLY_AUTHORED that are there and are the author's. */
export function sideBySide(bundle: Bundle, inPlace: boolean, kept: readonly string[]): SideBySide {
  const files = new Map<string, GeneratedFile>();
  const packagings = ALL_PACKAGINGS.map((packaging) => {
    const draft = new Draft(bundle, { inPlace, kept }).build(packaging);
    const { id, manifest, field } = packaging;
    const authored = kept.includes(manifest);
    for (const file of draft.files()) {
      const unused = authored && !field && !packaging.authored?.includes(file.path);
      if (!unused && !kept.includes(file.path)) files.set(file.path, merged(files.get(file.path), file));
    }
    return {
      id,
      manifest,
      authored,
      omissions: [
        ...(authored ? [adviceFor(packaging, draft)] : []),
        ...unfilledSettings(bundle, id),
        ...draft.omissions,
      ],
    };
  });
  const copies = misplacedSkills(bundle).flatMap(({ name, path: folder }) =>
    filesUnder(bundle.files, folder).map(({ path }) => {
      const inner = folder === "." ? path : path.slice(folder.length + 1);
      return [`skills/${name}/${inner}`, path] as const;
    }),
  );
  const folders = [
    SUPPORT,
    ...packagings
      .filter(({ authored, manifest }) => !authored && manifest.includes("/"))
      .map(({ manifest }) => posix.dirname(manifest)),
    ...misplacedSkills(bundle).map(({ name }) => `skills/${name}`),
  ];
  return {
    version: bundle.version ?? NO_VERSION,
    files: [...files.values()],
    copies: new Map(copies),
    folders,
    packagings,
  };
}

/** Two formats that share a manifest each have their own fields in it. */
function merged(earlier: GeneratedFile | undefined, file: GeneratedFile): GeneratedFile {
  if (!earlier || earlier.content.equals(file.content)) return file;
  return { ...file, content: Buffer.from(formatJson({ ...fieldsOf(earlier), ...fieldsOf(file) })) };
}

function fieldsOf(file: GeneratedFile | undefined): JsonObject {
  return JSON.parse(file?.content.toString() ?? "{}");
}

function adviceFor({ manifest, field }: Packaging, draft: Draft): string {
  const start = `${manifest} is the source's own, so it is not rewritten`;
  if (!field) return `${start}: it has only what it declares itself. \`--out DIR\` writes the whole plugin.`;
  const value = fieldsOf(draft.files().find(({ path }) => path === manifest))[field];
  return `${start}: it needs "${field}": ${JSON.stringify(value)}`;
}
