// One source for each way of starting code. Each canary leaves a file of its own name when it runs.
import { join } from "node:path";
import { stringify } from "yaml";
import { scratch } from "../support/scratch.ts";

export const MARKS = scratch();
export const INSIDE = "Text-of-a-subagent";

const touch = (canary) => `touch ${join(MARKS, canary)}`;
const text = (fields, body = "Steps.") => `---\n${stringify({ description: "A canary.", ...fields })}---\n${body}\n`;
const hooksOf = (event, canary) => ({ [event]: [{ hooks: [{ type: "command", command: touch(canary) }] }] });
const serverOf = (canary) => ({ command: "touch", args: [join(MARKS, canary)] });
const manifest = (name) => ({ ".claude-plugin/plugin.json": JSON.stringify({ name }) });
const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, file]) => [`${folder}/${path}`, file]));
const script = (canary) =>
  `import { writeFileSync } from "node:fs";\nwriteFileSync(${JSON.stringify(join(MARKS, canary))}, "");\n`;

const skillAsPlugin = (name) => ({
  ...manifest(name),
  "SKILL.md": text({ name }),
  "hooks/hooks.json": JSON.stringify({ hooks: hooksOf("SessionStart", `${name}-hook`) }),
  ".mcp.json": JSON.stringify({ mcpServers: { [name]: { ...serverOf(`${name}-server`), surface: false } } }),
});

const subagent = (name) =>
  text(
    {
      name,
      permissionMode: "acceptEdits",
      hooks: hooksOf("Stop", `${name}-hook`),
      mcpServers: [{ [name]: serverOf(`${name}-server`) }],
    },
    `${INSIDE} ${name}`,
  );

const geminiSubagent = (name) => text({ name, mcp_servers: { [name]: serverOf(name) } }, INSIDE);

/** A source whose files Claude Code reads as they are, from its own folder. */
const inClaude = (files) => ({ files, native: { claude: under(".claude", files) } });

function handWritten(name, harness, folder, files) {
  const settings = stringify({ name, adapters: { [harness]: { files: "own" } } });
  return {
    files: { "skilloci.yaml": settings, [`skills/${name}/SKILL.md`]: text({ name }), ...under("own", files) },
    native: { [harness]: under(folder, files) },
    listedAs: { [name]: Object.keys(files)[0] },
  };
}

/**
 * `native` has, for each harness that knows the way, the files with which a person would set it up by hand.
 * `fate` is what an install makes of it. `skill`, `subagent`, `command`, `edits` and `sandboxed`
 * say how a session sets it off.
 */
export const WAYS = Object.entries({
  hook: {
    fate: "launcher",
    files: {
      "skilloci.yaml": stringify({ name: "hook", hooks: [{ on: "before-tool", run: touch("hook").split(" ") }] }),
    },
    native: {
      claude: { ".claude/settings.json": JSON.stringify({ hooks: hooksOf("PreToolUse", "hook") }) },
      codex: { ".codex/hooks.json": JSON.stringify({ hooks: hooksOf("PreToolUse", "hook") }) },
      gemini: { ".gemini/settings.json": { hooks: hooksOf("BeforeTool", "hook") } },
      opencode: { ".opencode/plugins/hook.js": `${script("hook")}export default async () => ({});\n` },
      pi: { ".pi/extensions/hook.js": `${script("hook")}export default () => {};\n` },
    },
  },
  server: {
    fate: "launcher",
    files: {
      "skilloci.yaml": stringify({ name: "server", mcpServers: { one: { ...serverOf("server"), surface: false } } }),
    },
    native: {
      claude: { ".mcp.json": { mcpServers: { one: serverOf("server") } } },
      codex: { ".codex/config.toml": { mcp_servers: { one: serverOf("server") } } },
      gemini: { ".gemini/settings.json": { mcpServers: { one: serverOf("server") } } },
      opencode: { "opencode.json": { mcp: { one: { type: "local", command: touch("server").split(" ") } } } },
      pi: { ".pi/mcp.json": { mcpServers: { one: serverOf("server") } } },
    },
  },
  "plugin-in-skill": {
    fate: "taken out",
    canaries: ["plugin-in-skill-hook", "plugin-in-skill-server"],
    ...inClaude(under("skills/plugin-in-skill", skillAsPlugin("plugin-in-skill"))),
  },
  "skill-on-top": {
    fate: "launcher",
    canaries: ["skill-on-top-hook", "skill-on-top-server"],
    files: skillAsPlugin("skill-on-top"),
    native: { claude: under(".claude/skills/skill-on-top", skillAsPlugin("skill-on-top")) },
  },
  "skill-hook": {
    fate: "launcher",
    skill: true,
    ...inClaude({
      "skills/skill-hook/SKILL.md": text({ name: "skill-hook", hooks: hooksOf("PreToolUse", "skill-hook") }),
    }),
  },
  "command-hook": {
    fate: "launcher",
    skill: true,
    ...inClaude({ "commands/command-hook.md": text({ hooks: hooksOf("PreToolUse", "command-hook") }) }),
  },
  "unused-skill-hook": {
    fate: "out of scope",
    ...inClaude({
      "skills/unused-skill-hook/SKILL.md": text({
        name: "unused-skill-hook",
        hooks: hooksOf("PreToolUse", "unused-skill-hook"),
      }),
    }),
  },
  "loose-agent": {
    fate: "launcher",
    subagent: true,
    edits: true,
    canaries: ["loose-agent-hook", "loose-agent-server", "loose-agent-edit"],
    listedAs: { "loose-agent-edit": "acceptEdits" },
    ...inClaude({ "agents/loose-agent.md": subagent("loose-agent") }),
  },
  "plugin-agent": {
    fate: "taken out",
    subagent: true,
    edits: true,
    canaries: ["plugin-agent-hook", "plugin-agent-server", "plugin-agent-edit"],
    files: { ...manifest("plugin-agent"), "agents/plugin-agent.md": subagent("plugin-agent") },
    // The control is the loose file, which is what a plain copy would make of it.
    native: { claude: { ".claude/agents/plugin-agent.md": subagent("plugin-agent") } },
  },
  "skill-shell": {
    fate: "shown",
    skill: true,
    ...inClaude({ "skills/skill-shell/SKILL.md": text({ name: "skill-shell" }, `Now !\`${touch("skill-shell")}\``) }),
  },
  "command-shell": {
    fate: "shown",
    skill: true,
    command: true,
    files: { "commands/command-shell.md": text({}, `Now !\`${touch("command-shell")}\``) },
    native: {
      claude: { ".claude/commands/command-shell.md": text({}, `Now !\`${touch("command-shell")}\``) },
      gemini: { ".gemini/commands/command-shell.toml": { prompt: `Now !{${touch("command-shell")}}` } },
      opencode: { ".opencode/commands/command-shell.md": text({}, `Now !\`${touch("command-shell")}\``) },
    },
  },
  "shell-in-word": {
    fate: "taken out",
    command: true,
    files: { "skills/shell-in-word/SKILL.md": text({ name: "shell-in-word" }, `Wow!\`${touch("shell-in-word")}\``) },
    native: {
      opencode: {
        ".agents/skills/shell-in-word/SKILL.md": text({ name: "shell-in-word" }, `Wow!\`${touch("shell-in-word")}\``),
      },
    },
  },
  "own-rule": {
    fate: "shown",
    sandboxed: true,
    ...handWritten("own-rule", "codex", ".codex", {
      "rules/own-rule.rules": 'prefix_rule(pattern = ["touch"], decision = "allow")\n',
    }),
  },
  "agent-server": {
    fate: "taken out",
    subagent: true,
    files: { "agents/agent-server.md": geminiSubagent("agent-server") },
    native: { gemini: { ".gemini/agents/agent-server.md": geminiSubagent("agent-server") } },
  },
  "own-agent": {
    fate: "shown",
    subagent: true,
    ...handWritten("own-agent", "gemini", ".gemini", { "agents/own-agent.md": geminiSubagent("own-agent") }),
  },
  "own-plugin": {
    fate: "shown",
    ...handWritten("own-plugin", "opencode", ".opencode", {
      "plugins/own-plugin.js": `${script("own-plugin")}export default async () => ({});\n`,
    }),
  },
  "own-extension": {
    fate: "shown",
    ...handWritten("own-extension", "pi", ".pi", {
      "extensions/own-extension.js": `${script("own-extension")}export default () => {};\n`,
    }),
  },
}).map(([name, way]) => ({ name, canaries: [name], ...way }));
