import { messageOf } from "../../../errors.ts";
import { apmPackages } from "./apm.ts";
import { claudePlugins } from "./claude.ts";
import { codexPlugins } from "./codex.ts";
import { geminiExtensions } from "./gemini.ts";
import type { OtherInstall, Where } from "./model.ts";
import { npmSkills } from "./npm-skills.ts";

export { claudeLocalServers as serversKeptElsewhere } from "./claude.ts";

const READERS = [claudePlugins, codexPlugins, geminiExtensions, npmSkills, apmPackages];

/** What other installers put in a project or a home. A record that cannot be read does not hide the others. */
export function findOthers(where: Where): { installs: OtherInstall[]; problems: string[] } {
  const problems: string[] = [];
  const installs = READERS.flatMap((read) => {
    try {
      return read(where);
    } catch (error) {
      problems.push(messageOf(error));
      return [];
    }
  });
  return { installs, problems };
}
