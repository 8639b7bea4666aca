import { join } from "node:path";
import * as v from "valibot";
import { readIfPresent } from "../support/files.ts";
import { shellWord } from "../support/programs.ts";
import { parseJson } from "../support/validate.ts";

/** In git's own folder, which all working trees share and no commit can fill. */
export const FOLLOW_FOLDER = "skilloci-follow";
export const SCRIPT_PATH = `${FOLLOW_FOLDER}/hook.sh`;
export const SETTINGS_PATH = `${FOLLOW_FOLDER}/settings.json`;

/** The same on every machine, and does nothing in a clone that does not follow, so it is safe to commit. */
export const HOOK_LINE = `sh "$(git rev-parse --git-common-dir)/${SCRIPT_PATH}" 2>/dev/null || true # skilloci pull --auto`;

const texts = v.array(v.string());
const settingsSchema = v.object({
  /** The folders that are followed, relative to the top of a working tree. */
  projects: texts,
  /** Installed for, beside those that a project has. */
  harnesses: texts,
  /** Our files inside a working tree, of which each new one needs its own. */
  inEachTree: texts,
});

export type CloneSettings = v.InferOutput<typeof settingsSchema>;

export function readCloneSettings(commonFolder: string): CloneSettings | undefined {
  const file = join(commonFolder, SETTINGS_PATH);
  const bytes = readIfPresent(file);
  return bytes && parseJson(settingsSchema, bytes, { what: file, hint: "Delete it, then run `skilloci follow`." });
}

/** What `HOOK_LINE` runs. The launcher finds Node and skilloci on any PATH. */
export function hookScript(launcher: string): string {
  return `# Written by \`skilloci follow\`, and removed by \`skilloci follow --off\`.
# The hook's input is left for the lines after ours.
exec </dev/null 2>&1
# A rebase or a series of patches is followed once, at its end.
todo=$(git rev-parse --git-path rebase-merge/git-rebase-todo)
if grep -Eqs '^(p|pick|r|reword|e|edit|s|squash|f|fixup|m|merge) ' "$todo"; then exit 0; fi
patches=$(git rev-parse --git-path rebase-apply)
if [ -f "$patches/next" ] && [ "$(cat "$patches/next")" -lt "$(cat "$patches/last")" ]; then exit 0; fi
# These would point the git that fetches a bundle at this repository.
unset GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX
exec sh ${shellWord(launcher)} run follow git
`;
}
