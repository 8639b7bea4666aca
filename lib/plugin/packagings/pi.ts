import serversModule from "../../../embedded/pi-servers.ts?module";
import { pi as profile } from "../../harness/profiles/pi.ts";
import { type Packaging, SUPPORT, shellWord } from "../packaging.ts";
import { addPromptFolder } from "../prompts.ts";
import { portableServers } from "../servers.ts";
import { skillFolders } from "../skills.ts";
import { addPackageJson, omitAll } from "./common.ts";
import { addHookModule } from "./hooks.ts";

export const pi: Packaging = {
  id: "pi",
  manifest: "package.json",
  field: "pi",

  build(draft) {
    const servers = portableServers(draft).filter(
      ([name, { type }]) => type !== "sse" || draft.omit(`MCP server ${name}`, "pi has no SSE transport"),
    );
    const extensions = [
      addHookModule(draft, profile, { servers }),
      draft.text(`${SUPPORT}/pi/servers.js`, serversModule),
    ];
    const prompts = addPromptFolder(draft, profile, "commands", `${SUPPORT}/pi/prompts`);
    addPackageJson(draft, {
      pi: { skills: skillFolders(draft.bundle), prompts: prompts ? [prompts] : [], extensions },
    });
    omitAll(draft, "agents");
  },

  install: (dir) => [`pi install ${shellWord(dir)}`],
};
