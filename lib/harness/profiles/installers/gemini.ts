import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { commitOfClone } from "../../../git/worktree.ts";
import { listIfPresent } from "../../../support/files.ts";
import { recordOf } from "../../../support/validate.ts";
import { locateAll } from "../../locations.ts";
import { gemini } from "../gemini.ts";
import { fromFolder, type OtherInstall, readRecords, type Where } from "./model.ts";

const text = v.optional(v.string());
const installSchema = v.looseObject({ source: v.string(), type: v.string(), ref: text, releaseTag: text });
const enablementSchema = recordOf(v.string(), v.looseObject({ overrides: v.optional(v.array(v.string())) }));

/** Gemini CLI installs extensions only for the user. Each loads because its folder is there. */
export function geminiExtensions(where: Where): OtherInstall[] {
  const [folder] = locateAll([{ user: "{own}/extensions" }], { ...where, profile: gemini });
  if (!folder) return [];
  const enablement = readRecords(join(folder, "extension-enablement.json"), enablementSchema);
  return listIfPresent(folder).flatMap((name) => {
    const copy = join(folder, name);
    const from = readRecords(join(copy, ".gemini-extension-install.json"), installSchema);
    if (!from && !existsSync(join(copy, "gemini-extension.json"))) return [];
    const sourceOf = (): OtherInstall["source"] => {
      if (!from || !["git", "github-release"].includes(from.type)) return fromFolder(from?.source ?? copy);
      if (enablement?.[name]?.overrides?.some((rule) => rule.startsWith("!")))
        return { reason: "it is switched off in some folders" };
      return { url: from.source, ref: from.ref ?? from.releaseTag, commit: commitOfClone(copy, where.context) };
    };
    const install = { installer: gemini.title, name, harness: gemini.id, copy, paths: [copy], entries: [] };
    return [{ ...install, kind: "plugin", source: sourceOf() }];
  });
}
