import { type Declaration, MANIFESTS, misshapen } from "../../bundle/hook-dialects/manifest.ts";
import type { Metadata } from "../../bundle/model.ts";
import { readJsonc } from "../../support/documents.ts";
import { textOf } from "../../support/files.ts";
import { asText, defined, isRecord, listOf, unlessEmpty } from "../../support/values.ts";
import { attempt, type Finding, finding } from "../findings.ts";
import { asName } from "../names.ts";
import type { Tree } from "../tree.ts";

export function readPluginManifest(tree: Tree, findings: Finding[]): Declaration | undefined {
  const [file, ...others] = MANIFESTS.filter((path) => tree.has(path));
  for (const other of others) findings.push(finding("unread-manifest", other, `is not read, because ${file} is`));
  return file === undefined
    ? undefined
    : (unlessGuard(tree, file, findings, () => readDeclaration(tree, file)) ?? { file, fields: {} });
}

export const REQUIRED_GUARD = /\bfailClosed\W*:\s*"?true/;

/** Passes over a file that cannot be read, unless a required guard may be lost with it. */
export function unlessGuard<Result>(
  tree: Tree,
  file: string,
  findings: Finding[],
  read: () => Result,
): Result | undefined {
  return tree.has(file) && REQUIRED_GUARD.test(textOf(tree.read(file))) ? read() : attempt(findings, file, read);
}

export function readDeclaration(tree: Tree, file: string): Declaration {
  const bytes = tree.read(file);
  const fields = readJsonc(bytes, file);
  if (!isRecord(fields)) throw misshapen(file, "it must hold one JSON object");
  if (typeof fields.version !== "number") return { file, fields };
  // As a number, 1.10 is 1.1.
  return { file, fields: { ...fields, version: /"version"\s*:\s*([\d.]+)/.exec(textOf(bytes))?.[1] } };
}

/** The paths that the declarations list for a kind of component, if any does. */
export function listedPaths(declarations: readonly Declaration[], kind: string): string[] | undefined {
  const listing = declarations.filter(({ fields }) => fields[kind] !== undefined && fields[kind] !== null);
  if (listing.length === 0) return undefined;
  return listing.flatMap(({ file, fields }) =>
    listOf(fields[kind]).map((entry) => {
      // Some manifests list `{ name, path }`. The part's own file names it.
      const path = isRecord(entry) ? entry.path : entry;
      if (typeof path !== "string" || path === "") throw misshapen(file, `${kind} must be a path or a list of paths`);
      return path;
    }),
  );
}

export function routerOf(declarations: readonly Declaration[]): string | undefined {
  return declarations
    .map(({ fields }) => fields.sessionStart)
    .filter(isRecord)
    .map(({ skill }) => asText(skill))[0];
}

export function metadataOf(fields: Readonly<Record<string, unknown>>): Partial<Metadata> {
  const author = isRecord(fields.author) ? fields.author : { name: fields.author };
  const name = asText(author.name);
  return defined({
    name: asName(asText(fields.name)),
    version: asText(fields.version),
    description: asText(fields.description),
    license: asText(fields.license),
    author: name ? defined({ name, email: asText(author.email), url: asText(author.url) }) : undefined,
    homepage: asText(fields.homepage),
    repository: asText(isRecord(fields.repository) ? fields.repository.url : fields.repository),
    keywords: unlessEmpty(listOf(fields.keywords).filter((keyword) => typeof keyword === "string")),
  });
}
