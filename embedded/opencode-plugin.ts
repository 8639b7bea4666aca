// One native plugin for OpenCode 1 (`server`) and OpenCode 2 (`setup`).
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { McpServer } from "../lib/bundle/model.ts";
import hooks from "./hooks.js";
import type { Setup } from "./opencode-hooks.ts";
import { fill, mapValues, openPlugin } from "./plugin-runtime.ts";

declare const Bun: { YAML: { parse(text: string): { description?: unknown } } };

interface Prompt {
  readonly name: string;
  readonly description?: string;
  readonly body: string;
}
interface Contents {
  readonly skills: readonly { name: string; path: string }[];
  readonly commands: readonly Prompt[];
  readonly agents: readonly Prompt[];
  readonly servers: readonly [string, McpServer][];
}
interface Config {
  skills?: { paths?: string[] };
  command?: object;
  agent?: object;
  mcp?: object;
}
interface Editor {
  add(item: object): void;
  get(name: string): unknown;
  set(name: string, item: object): void;
  update(name: string, change: (item: object) => void): void;
}
type Editable = Record<
  "skill" | "command" | "agent" | "mcp",
  { transform(edit: (editor: Editor) => void): Promise<void> }
>;

const plugin = openPlugin<Contents>(import.meta.url);
const { name: id, root, skills, commands, agents, servers } = plugin;

function entryOf(server: McpServer): object {
  const filled = (text: string): string => fill(text, plugin);
  if (server.type !== "stdio")
    return { type: "remote", url: filled(server.url), headers: mapValues(server.headers, filled) };
  const { command, args, env, cwd } = server;
  return {
    type: "local",
    command: [command, ...args].map(filled),
    environment: mapValues(env, filled),
    ...(cwd && { cwd: filled(cwd) }),
  };
}

function byName(prompts: readonly Prompt[], bodyKey: string): object {
  return Object.fromEntries(prompts.map(({ name, body, ...fields }) => [name, { ...fields, [bodyKey]: body }]));
}

async function server(input: { directory: string }): Promise<object> {
  return {
    ...(await hooks.server(input)),
    async config(config: Config) {
      const paths = [...(config.skills?.paths ?? []), ...skills.map(({ path }) => join(root, path))];
      config.skills = { ...config.skills, paths };
      config.command = { ...byName(commands, "template"), ...config.command };
      config.agent = { ...byName(agents, "prompt"), ...config.agent };
      config.mcp = { ...Object.fromEntries(servers.map(([name, entry]) => [name, entryOf(entry)])), ...config.mcp };
    },
  };
}

/** One exception in a transform would turn the whole plugin off. */
function descriptionIn(header: string): string | undefined {
  try {
    return String(Bun.YAML.parse(header).description);
  } catch {
    return undefined;
  }
}

async function setup(context: Setup & Editable & { session: { prompt(message: object): unknown } }): Promise<void> {
  if (!context.session?.hook) return;
  await hooks.setup(context);
  await context.skill.transform((editor) => {
    for (const { name, path: folder } of skills) {
      const path = join(root, folder, "SKILL.md");
      const [, header = "", content] = /^(?:\s*---(.*?)\n---[^\n]*\n)?(.*)/s.exec(readFileSync(path, "utf8")) ?? [];
      editor.add({ id: name, name, description: descriptionIn(header) ?? name, path, content });
    }
  });
  await context.command.transform((editor) => {
    for (const { name, description, body } of commands) {
      const execute = ({
        sessionID,
        prompt,
        delivery,
      }: {
        sessionID: string;
        prompt: { text: string };
        delivery: unknown;
      }) =>
        context.session.prompt({ ...prompt, sessionID, delivery, text: body.split("$ARGUMENTS").join(prompt.text) });
      editor.add({ name, description, execute });
    }
  });
  await context.agent.transform((editor) => {
    for (const { name, description, body } of agents) {
      editor.update(name, (agent) => Object.assign(agent, { description, mode: "subagent", system: body }));
    }
  });
  await context.mcp.transform((editor) => {
    for (const [name, entry] of servers) if (!editor.get(name)) editor.set(name, entryOf(entry));
  });
}

export default { id, server, setup };
