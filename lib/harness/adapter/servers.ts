import type { Components, McpServer, RemoteServer, StdioServer } from "../../bundle/model.ts";
import { secretsOf } from "../../bundle/placeholders.ts";
import { isLimitedByLauncher, OPTION_KEYS, toolFilterOf } from "../../bundle/server-options.ts";
import { isBridged, knownSettings, ofSource, withSettings } from "../../bundle/settings.ts";
import { urlSlot } from "../../settings/texts.ts";
import { compareText, type JsonObject } from "../../support/json.ts";
import { isRecord, sortedRecord } from "../../support/values.ts";
import { SCOPES } from "../profile.ts";
import type { AdapterDraft } from "./draft.ts";
import { serverEntry } from "./server-entry.ts";
import { dropsToolFilter } from "./server-options.ts";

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
      const isDirect =
        declared.type !== "stdio" &&
        !isBridged(declared, components.settings) &&
        !(isLimitedByLauncher(declared) && dropsToolFilter(declared, dialect[declared.type] ?? {}));
      const server = isDirect
        ? direct(declared, components)
        : launched(withoutUnwritable(declared, dialect.stdio), components, draft.codeId, name);
      const { value, problems } = serverEntry(name, server, { ...dialect, secrets, variables: FOLDER_VARIABLES });
      const part = { component: "mcpServers", item: name, scope } as const;
      if (value) draft.entries.push({ ...part, slot: "servers", name, value });
      draft.notes.push(...problems.map((text) => ({ ...part, text })));
    }
  }
}

/** The launcher applies the limits on tools that the harness cannot. A server with no tool left stays switched off. */
function withoutUnwritable(server: McpServer, template: JsonObject): McpServer {
  if (!dropsToolFilter(server, template) || toolFilterOf(server).included?.length === 0) return server;
  const keys: readonly string[] = [...OPTION_KEYS.included, ...OPTION_KEYS.excluded];
  const rest = Object.entries(server.extra ?? {}).filter(([key, value]) => !keys.includes(key) || isRecord(value));
  return { ...server, extra: Object.fromEntries(rest) };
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
