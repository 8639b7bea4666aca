import type { Components, McpServer, RemoteServer, StdioServer } from "../../bundle/model.ts";
import { secretsOf } from "../../bundle/placeholders.ts";
import { isBridged, knownSettings, ofSource, withSettings } from "../../bundle/settings.ts";
import { urlSlot } from "../../settings/texts.ts";
import { compareText } from "../../support/json.ts";
import { sortedRecord } from "../../support/values.ts";
import { SCOPES } from "../profile.ts";
import type { AdapterDraft } from "./draft.ts";
import { serverEntry } from "./server-entry.ts";

/** Where the launcher finds the store and the policy. A harness that passes on only listed variables has to list these. */
const FOLDER_VARIABLES = ["SKILLOCI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];

export function addServers(draft: AdapterDraft): void {
  const dialect = draft.profile.mcpServers;
  if (!dialect) return;
  const all = dialect.secrets ?? {};
  const { components } = draft.bundle;
  const servers = Object.entries(components.mcpServers).sort(([a], [b]) => compareText(a, b));
  for (const scope of all.scope ? SCOPES : [undefined]) {
    const secrets = scope === all.scope ? all : { inherited: all.inherited };
    for (const [name, declared] of servers) {
      const isDirect = declared.type !== "stdio" && !isBridged(declared, components.settings);
      const server = isDirect ? direct(declared, components) : launched(declared, components, draft.codeId, name);
      const { value, problems } = serverEntry(name, server, { ...dialect, secrets, variables: FOLDER_VARIABLES });
      const part = { component: "mcpServers", item: name, scope } as const;
      if (value) draft.entries.push({ ...part, slot: "servers", name, value });
      draft.notes.push(...problems.map((text) => ({ ...part, text })));
    }
  }
}

/** The install fills each slot with this user's value. */
function direct(server: RemoteServer, components: Components): RemoteServer {
  return withSettings(server, knownSettings(components), urlSlot);
}

/** The launcher holds the real command line and fills in its secrets, so the entry only lets the variables through. */
function launched(server: McpServer, { settings = [] }: Components, codeId: string, name: string): StdioServer {
  const ours = ofSource(settings, server).map(({ variable }) => variable);
  const passed = secretsOf(server).filter(({ variable }) => !ours.includes(variable));
  const env = sortedRecord(passed.map(({ variable }) => [variable, `\${${variable}}`]));
  return { type: "stdio", command: "skilloci", args: ["run", "server", codeId, name], env, extra: server.extra };
}
