// A hook or a server in frontmatter stays there, so that it is active when it would be natively. Its command moves
// into the store, and the launcher starts it from there.
import { posix } from "node:path";
import { triggerOf } from "../../bundle/hook-dialects/events.ts";
import type { Prompt, StdioServer } from "../../bundle/model.ts";
import { PluginNames } from "../../bundle/plugin-names.ts";
import { GRACE_SECONDS, type StoredProtocol } from "../../launch/hook/protocol.ts";
import { neutralTemplate } from "../../source/dialects/spellings.ts";
import type { LaunchedField } from "../../store/runtime.ts";
import { sha256 } from "../../support/digest.ts";
import { formatJson } from "../../support/json.ts";
import { defined, isRecord, listOf } from "../../support/values.ts";
import { claude } from "../profiles/claude.ts";
import { CLAUDE_HOOKS } from "../profiles/hooks/claude.ts";
import { rewriteFile } from "../texts/rewrite.ts";
import type { AdapterDraft } from "./draft.ts";
import { hookLine } from "./hook-line.ts";
import { storedProtocol } from "./hook-plans.ts";
import { launchOf } from "./launcher-words.ts";

/** The part whose frontmatter it is. */
export interface Declarer {
  readonly draft: AdapterDraft;
  readonly part: Prompt;
  /** The file, in the inventory. */
  readonly path: string;
}

type HeaderFields = Readonly<Record<string, unknown>>;

const ROOT = "${CLAUDE_PLUGIN_ROOT}";
const REMOTE_KEYS = ["type", "url", "headers", "oauth", "timeout"];

/** The value of `hooks`. Handlers that start no program stay as written. */
export function launchedHooks(events: HeaderFields, declarer: Declarer): HeaderFields {
  const walk = (event: string, value: unknown): unknown => {
    if (Array.isArray(value)) return value.map((item) => walk(event, item));
    if (!isRecord(value)) return value;
    const inner = mapValues(value, (item, key) => (key === "hooks" ? walk(event, item) : item));
    return "command" in inner ? launchedHandler(event, inner, declarer) : inner;
  };
  return mapValues(events, (groups, event) => walk(event, groups));
}

function launchedHandler(
  event: string,
  { command, args, shell, ...keys }: HeaderFields,
  declarer: Declarer,
): HeaderFields {
  const { draft, part } = declarer;
  const [line = "", ...words] = [command, ...listOf(args)].map((text) => fromStore(String(text), declarer));
  const timeout = Number(keys.timeout) > 0 ? Number(keys.timeout) : undefined;
  const hook: LaunchedField["hook"] = defined({
    name: `in ${part.name}`,
    origin: part.origin,
    on: triggerOf(event, undefined, undefined)?.on ?? event,
    ...(args ? { run: [line, ...words] } : { shell: line }),
    timeout,
    extra: typeof shell === "string" ? { shell } : undefined,
  });
  // Hooks in frontmatter speak one protocol, whichever harness reads the file.
  const ids = [
    draft.codeId,
    store(draft, { codeId: draft.codeId, hook }),
    store(draft, storedProtocol(claude.id, CLAUDE_HOOKS)),
  ];
  const launch = hookLine({ ...launchOf(`run hook ${ids.join(" ")} project`), guards: false });
  return { ...keys, command: launch, ...(timeout && { timeout: timeout + GRACE_SECONDS }) };
}

/** The value of a subagent's `mcpServers`. A bare name refers to a server that the harness has already. */
export function launchedServers(value: unknown, declarer: Declarer, lose: (key: string) => void): unknown {
  if (Array.isArray(value)) return value.map((item) => launchedServers(item, declarer, lose));
  if (!isRecord(value)) return value;
  const { draft, part } = declarer;
  return mapValues(value, (entry, name) => {
    if (!isRecord(entry)) return entry;
    if (!("command" in entry)) {
      for (const key of Object.keys(entry).filter((key) => !REMOTE_KEYS.includes(key))) lose(`${key} of ${name}`);
      return Object.fromEntries(Object.entries(entry).filter(([key]) => REMOTE_KEYS.includes(key)));
    }
    const [command = "", ...args] = [entry.command, ...listOf(entry.args)].map((text) => neutralTemplate(String(text)));
    const env = mapValues(isRecord(entry.env) ? entry.env : {}, (text) => neutralTemplate(String(text)));
    const server: StdioServer = defined({ type: "stdio", command, args, env, origin: part.origin });
    return {
      type: "stdio",
      command: "skilloci",
      args: ["run", "server", draft.codeId, store(draft, { codeId: draft.codeId, server })],
    };
  });
}

/** Makes the paths of a command lead to the signed files in the store. */
function fromStore(text: string, { draft: { bundle }, part, path }: Declarer): string {
  const folderOf = (name: string): string => {
    const skill =
      name === part.name && part.path !== path ? part : bundle.components.skills.find((one) => one.name === name);
    return posix.join(ROOT, posix.relative(`/${part.origin ?? ""}`, `/${skill?.path}`));
  };
  const around = {
    ...{ names: new PluginNames([]), nameOf: () => "", renamed: [], toolPrefix: "mcp__", rooted: [] },
    root: () => ({ text: ROOT }),
    skill: (name: string) => ({ text: folderOf(name) }),
  };
  return rewriteFile(Buffer.from(text), "", { bundle, path, part }, around).toString();
}

function store(draft: AdapterDraft, value: LaunchedField | StoredProtocol): string {
  const text = formatJson(value);
  return draft.addStored(`launched/${sha256(text)}.json`, text);
}

function mapValues<Value>(record: HeaderFields, change: (value: unknown, key: string) => Value): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}
