import { HOOK_EVENTS } from "../../bundle/model.ts";
import { pathInSkill } from "../../bundle/paths.ts";
import { muse as profile } from "../../harness/profiles/muse.ts";
import { pluginEventName } from "../../launch/hook-protocol.ts";
import { formatJson } from "../../support/json.ts";
import { type Draft, type Packaging, SUPPORT, shellWord } from "../packaging.ts";
import { fitServers } from "../servers.ts";
import { omitAll } from "./common.ts";
import { describeHook, hooksOn, routerHooks, shellLine, toolMatcher } from "./shell-hooks.ts";

const MANIFEST = ".muse-plugin/plugin.json";
const MAX_MANIFEST_BYTES = 128 * 1024;
const MAX_FILES = 4096;

export const muse: Packaging = {
  id: "muse",
  manifest: MANIFEST,

  build(draft) {
    const { name, version, description } = draft.metadata;
    const { components, files } = draft.bundle;
    const skills = components.skills.map((skill) => ({ id: idOf(skill.name), path: pathInSkill(skill, "SKILL.md") }));
    const taken = new Set(skills.map(({ id }) => id));
    const commands = components.commands.map((command) => {
      const id = idOf(command.name);
      return { id: taken.has(id) ? idOf(`command-${id}`) : id, path: command.path };
    });
    const capabilities = { skills, commands, hooks: hooksOf(draft), mcpServers: serversOf(draft) };
    const manifest = {
      schemaVersion: 1,
      name,
      version,
      description,
      compat: { manifestDir: ".muse-plugin" },
      capabilities,
    };
    draft.json(MANIFEST, manifest);
    omitAll(draft, "agents");
    if (files.length > MAX_FILES || Buffer.byteLength(formatJson(manifest)) > MAX_MANIFEST_BYTES) {
      draft.omit("The whole plugin", "Muse Code takes at most 4,096 files and a manifest of 128 KiB");
    }
  },

  install: (dir) => [`muse plugins install ${shellWord(dir)}`],
};

function idOf(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^a-z0-9._-]/g, "-")
    .slice(0, 80);
}

/** A script for each, because two hooks may not name the same one. */
function hooksOf(draft: Draft): object[] {
  const hooks = [...routerHooks(draft, profile), ...hooksOn(draft, HOOK_EVENTS)].filter(
    (hook) =>
      !(hook.on.endsWith("-tool") && toolMatcher(hook)) ||
      draft.omit(describeHook(hook), "the format cannot limit a hook to some tools"),
  );
  return hooks.map((hook, index) => {
    const id = `${hook.on}-${index + 1}`;
    const path = `${SUPPORT}/muse/${id}.sh`;
    draft.text(path, `export CLAUDE_PLUGIN_ROOT="$(cd "$(dirname "$0")/../.." && pwd)"\n${shellLine(draft, hook)}\n`);
    return { id, event: pluginEventName(hook.on), command: ["bash", path] };
  });
}

function serversOf(draft: Draft): object[] {
  return fitServers(draft, { root: "." }).flatMap(({ name, server }): object[] => {
    if (server.type === "sse") return draft.omit(`MCP server ${name}`, "the format has no SSE transport") ?? [];
    const settings =
      server.type === "stdio"
        ? [...Object.keys(server.env), ...(server.cwd && server.cwd !== "./" ? ["cwd"] : [])]
        : Object.keys(server.headers);
    for (const key of settings)
      draft.omit(`${key} of MCP server ${name}`, "the format's servers have only a command or a URL");
    const id = idOf(name);
    return [
      server.type === "stdio"
        ? { id, command: [server.command, ...server.args] }
        : { id, transport: "http", url: server.url },
    ];
  });
}
