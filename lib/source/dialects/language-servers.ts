import * as v from "valibot";
import { type Declaration, misshapen } from "../../bundle/hook-dialects/manifest.ts";
import type { LanguageServer } from "../../bundle/model.ts";
import { cleanPath } from "../../bundle/paths.ts";
import type { JsonObject } from "../../support/json.ts";
import { recordOf } from "../../support/validate.ts";
import { defined, isRecord, listOf, unlessEmpty } from "../../support/values.ts";
import { attempt, type Finding, finding } from "../findings.ts";
import { asName } from "../names.ts";
import type { Tree } from "../tree.ts";
import { readDeclaration } from "./plugin.ts";

const USUAL_FILE = ".lsp.json";

const table = recordOf(v.string(), v.string());
const serverSchema = v.looseObject({
  command: v.pipe(v.string(), v.nonEmpty()),
  args: v.optional(v.array(v.string())),
  env: v.optional(table),
  extensionToLanguage: table,
});

/** From `.lsp.json` and from `lspServers` of the manifests. Of two with one name, the later is taken. */
export function readLanguageServers(
  tree: Tree,
  declarations: readonly Declaration[],
  findings: Finding[],
): LanguageServer[] {
  const given = [
    ...(tree.has(USUAL_FILE) ? [{ file: USUAL_FILE, value: USUAL_FILE }] : []),
    ...declarations
      .toReversed()
      .flatMap(({ file, fields }) => listOf(fields.lspServers).map((value) => ({ file, value }))),
  ];
  const read = (declaredIn: string, value: unknown): LanguageServer[] => {
    const { file, fields } =
      typeof value === "string" ? readDeclaration(tree, cleanPath(value)) : { file: declaredIn, fields: value };
    if (!isRecord(fields)) throw misshapen(file, "lspServers must be a path or an object");
    const entries = Object.entries(isRecord(fields.lspServers) ? fields.lspServers : fields);
    return entries
      .filter(([key]) => key !== "$schema")
      .flatMap(([key, entry]) => readServer(key, entry, file, findings));
  };
  const servers = given.flatMap(({ file, value }) => attempt(findings, file, () => read(file, value)) ?? []);
  return [...new Map(servers.map((server) => [server.name, server])).values()];
}

function readServer(key: string, entry: unknown, file: string, findings: Finding[]): LanguageServer[] {
  const name = asName(key);
  const result = v.safeParse(serverSchema, entry);
  if (!name || !result.success) {
    const message = `the language server ${key} needs a name, a command and extensionToLanguage, and is left out`;
    findings.push(finding("skipped", file, message));
    return [];
  }
  const { command, args, env, extensionToLanguage, ...extra } = result.output;
  return [defined({ name, command, args, env, extensionToLanguage, extra: unlessEmpty(extra as JsonObject) })];
}
