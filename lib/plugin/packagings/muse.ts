import { pathInSkill } from "../../bundle/paths.ts";
import { MUSE_HOOKS } from "../../harness/profiles/hooks/muse.ts";
import { EVENTS } from "../../harness/profiles/hooks/shared.ts";
import { muse as profile } from "../../harness/profiles/muse.ts";
import { matcherOf } from "../../launch/hook/matcher.ts";
import { isGuard, isToolEvent, pluginEventName } from "../../launch/hook/protocol.ts";
import { formatJson } from "../../support/json.ts";
import { type Draft, type Packaging, SUPPORT, shellWord } from "../packaging.ts";
import { serverEntries } from "../servers.ts";
import { omitAll } from "./common.ts";
import { addLauncher, addRouterReply, hooksFor, omitHook } from "./hooks.ts";

const MANIFEST = ".muse-plugin/plugin.json";
const DIALECT = { ...MUSE_HOOKS, events: EVENTS };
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
  const hooks = hooksFor(draft, DIALECT).filter(
    (hook) => !(isToolEvent(hook.on) && matcherOf(hook)) || omitHook(draft, hook, "its tools' names are not known"),
  );
  const [router, launcher] = [addRouterReply(draft, profile), hooks[0] && addLauncher(draft, "muse", DIALECT, hooks)];
  const lines = [
    ...(router ? [{ on: "session-start", line: `cat "$root/${router}"` }] : []),
    ...hooks.map((hook) => ({
      on: hook.on,
      line: `node "$root/${launcher}" ${hook.position}${isGuard(hook) ? " || exit 2" : ""}`,
    })),
  ];
  return lines.map(({ on, line }, index) => {
    const id = `${on}-${index + 1}`;
    const path = `${SUPPORT}/muse/${id}.sh`;
    draft.text(path, `root="$(dirname "$0")/../.."\n${line}\n`);
    return { id, event: pluginEventName(on), command: ["bash", path] };
  });
}

function serversOf(draft: Draft): object[] {
  const form = { stdio: { command: "{argv}" }, http: { transport: "http", url: "{url}" }, plugin: { root: "." } };
  return Object.entries(serverEntries(draft, form)).map(([name, entry]) => ({ id: idOf(name), ...entry }));
}
