import { posix } from "node:path";
import { stringify } from "yaml";
import type { Bundle, Components } from "../bundle/model.ts";
import { draftAccess } from "./rules/access.ts";

const scalar = (text: string): string => stringify(text, { lineWidth: 0, blockQuote: false }).trim();

/** A skilloci.yaml that packs just what the source packs without one, and shows what else it can say. */
export function starterManifest(bundle: Bundle): string {
  const { name, components } = bundle;
  const drafts = draftAccess(bundle);
  const access = (drafts.length > 0 ? drafts : ["hook:guard: { read: [.] }"]).map((line) => `#   ${line}`);
  const skills = components.skills.map((skill) => skill.name);
  const router = components.router ?? skills.find((skill) => skill.startsWith("using-"));
  const example = skills[0] ?? "my-skill";
  const found = (amount: number, what: string): string =>
    amount > 0 ? ` Found without this file: ${amount} ${what}.` : "";
  const servers = Object.keys(components.mcpServers);
  return `# What skilloci packs from this folder. Every key is optional; \`skilloci lint\` checks the result.
# Version, description and licence come from the plugin manifest unless set here. A semver tag sets the version.
name: ${scalar(name)}

# Folders or globs; a leading ! excludes.${found(skills.length, "skill(s)")}
# skills: [${skillPatterns(components)
    .map((pattern) => JSON.stringify(pattern))
    .join(", ")}, "!skills/drafts/**"]

# Markdown files, by default those in commands/ and agents/.${found(components.commands.length, "command(s)")}${found(components.agents.length, "subagent(s)")}
# commands: [commands]
# agents: [agents]

# With a hook, or a text that names the plugin root, the whole tree is packed. List here what is really needed.
# files: [hooks]

# This skill's body is in context at start and after compaction.
# router: ${router ?? example}

# Shaped as in .mcp.json. Write a secret as \${VAR}. Run \`skilloci pin\` after each change.${found(servers.length, `(${servers.join(", ")})`)}
# mcpServers:
#   memory: { command: npx, args: [-y, "@modelcontextprotocol/server-memory"] }

# On session-start, prompt, before-tool, after-tool or stop. Exit code 2 blocks the action.${found(components.hooks.length, "hook(s)")}
# hooks:
#   - { on: before-tool, tool: shell, run: [node, hooks/guard.mjs], timeout: 10, required: true }

# All that each hook or server may reach: read, write, hosts and env, where . is the project. Without an entry, it
# gets all but credentials. After \`skilloci link\` and a trial, \`skilloci doctor\` lists what each was refused.
# access:
${access.join("\n")}

# Programs that must be on PATH; \`skilloci doctor\` checks them.
# tools: { git: ">=2.30" }

# What \`pull --skill NAME\` brings along.
# requires:
#   ${example}: { tools: [git] }

# For one harness only: hand-written files, and its names for model tiers, actions and roles.
# adapters:
#   HARNESS: { files: adapters/HARNESS, bindings: { tiers: { small: MODEL-ID } } }

# Findings that are mistaken or accepted.
# lint:
#   allow:
#     - { rule: private-key, files: ["skills/*/fixtures/**"] }
`;
}

export function starterSkill(name: string): string {
  return `---
name: ${scalar(name)}
description: Say what this skill does and when to use it. An agent decides from this line alone.
---

Write the steps here. Put longer material in files beside this one, and name them by relative path.
`;
}

/** The folders that hold the skills. */
function skillPatterns(components: Components): string[] {
  const patterns = components.skills.map(({ path }) => (path.includes("/") ? `${posix.dirname(path)}/*` : path));
  return patterns.length === 0 || new Set(patterns).size > 8 ? ["skills/**"] : [...new Set(patterns)].sort();
}
