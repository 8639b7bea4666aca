// Microsoft's Agent Package Manager. Only skills are taken over: APM merges the rest into files that it goes on owning.
import { join, resolve } from "node:path";
import * as v from "valibot";
import { gitIdentity } from "../../../git/name.ts";
import { withoutLogins } from "../../../git/reference.ts";
import { readYaml } from "../../../support/documents.ts";
import { fromFolder, type OtherInstall, type RecordedSource, readRecords, type Where } from "./model.ts";

const text = v.nullish(v.string());
const dependencySchema = v.union([v.string(), v.looseObject({ git: text, path: text, ref: text })]);
const manifestSchema = v.looseObject({
  dependencies: v.nullish(v.looseObject({ apm: v.nullish(v.array(dependencySchema)) })),
});
const lockedSchema = v.looseObject({
  ...{ repo_url: text, virtual_path: text, resolved_commit: text },
  deployed_files: v.nullish(v.array(v.string())),
});
const lockSchema = v.looseObject({ dependencies: v.nullish(v.array(lockedSchema)) });

export function apmPackages({ scope, project }: Where): OtherInstall[] {
  const folder = scope === "user" ? join(project, ".apm") : project;
  const dependencies = readRecords(join(folder, "apm.yml"), manifestSchema, readYaml)?.dependencies?.apm ?? [];
  const lock = dependencies.length > 0 ? readRecords(join(folder, "apm.lock.yaml"), lockSchema, readYaml) : undefined;
  return dependencies.map((dependency) => {
    const name = withoutLogins(typeof dependency === "string" ? dependency : (dependency.git ?? dependency.path ?? ""));
    const source = sourceOf(dependency);
    const locked = lock?.dependencies?.find((one) => "url" in source && isLockOf(source, one));
    const skills = locked?.deployed_files?.flatMap((path) => /^.*?\/skills\/[^/]+/.exec(path) ?? []) ?? [];
    return {
      ...{ installer: "APM", name, kind: "skills", entries: [] },
      source: "url" in source ? { ...source, commit: locked?.resolved_commit ?? undefined } : source,
      paths: [...new Set(skills)].map((path) => resolve(project, path)),
      advice: `Take ${name} out of apm.yml, or \`apm install\` writes over its skills. Its other parts stay with APM.`,
    };
  });
}

function sourceOf(dependency: v.InferOutput<typeof dependencySchema>): OtherInstall["source"] {
  const fields = typeof dependency === "string" ? { git: dependency, path: null, ref: null } : dependency;
  const [place = "", ref = fields.ref ?? undefined] = (fields.git ?? "").split("#");
  if (/^[./~]/.test(place) || (!place && fields.path)) return fromFolder(place || (fields.path ?? ""));
  if (/:/.test(place)) return { url: place, ref, path: fields.path ?? undefined };
  const [, host, repository, path] = /^(?:([\w-]+\.[\w.-]+)\/)?([\w.-]+\/[\w.-]+)(?:\/(.+))?$/.exec(place) ?? [];
  if (!repository) return { reason: "it names no git repository" };
  return { url: host ? `https://${host}/${repository}` : repository, ref, path: path ?? fields.path ?? undefined };
}

function isLockOf(
  { url, path }: RecordedSource,
  { repo_url, virtual_path }: v.InferOutput<typeof lockedSchema>,
): boolean {
  const tail = (one: string): string => gitIdentity(`git:host/${one}`).split(/[/:]/).slice(-2).join("/");
  return tail(url) === tail(repo_url ?? "") && (path ?? "") === (virtual_path ?? "");
}
