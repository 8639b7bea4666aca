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
/** For `post-index-change`, the only hook that git runs for an `--abort`. `$1` says that the working tree changed too. */
export const INDEX_HOOK_LINE = `[ "$1" != 1 ] || sh "$(git rev-parse --git-common-dir)/${SCRIPT_PATH}" index 2>/dev/null || true # skilloci pull --auto`;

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
state=$(git rev-parse --git-dir)
patches=$state/rebase-apply
is_midway() {
  grep -Eqs '^(p|pick|r|reword|e|edit|s|squash|f|fixup|m|merge) ' "$state/rebase-merge/git-rebase-todo" ||
    { [ -f "$patches/next" ] && [ "$(cat "$patches/next")" -lt "$(cat "$patches/last")" ]; }
}
index_is() { git diff-index --cached --quiet "$1" -- 2>/dev/null; }
if [ "$1" = index ]; then
  # No other hook runs when git goes back to where it started, or skips the last patch.
  if start=$(cat "$state/rebase-merge/orig-head" 2>/dev/null || cat "$patches/orig-head" 2>/dev/null); then
    index_is "$start" || exit 0
  elif [ -d "$patches" ]; then index_is ORIG_HEAD || { ! is_midway && index_is HEAD; } || exit 0
  elif [ -f "$state/sequencer/head" ]; then index_is "$(cat "$state/sequencer/head")" || exit 0
  elif [ -f "$state/MERGE_HEAD" ] || [ -f "$state/CHERRY_PICK_HEAD" ] || [ -f "$state/REVERT_HEAD" ]; then
    index_is HEAD || exit 0
  else exit 0; fi
# A rebase or a series of patches is followed once, at its end.
elif is_midway; then exit 0; fi
# These would point the git that fetches a bundle at this repository.
unset GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX
exec sh ${shellWord(launcher)} run follow git
`;
}
