import { listCapabilities } from "../../lib/bundle/capabilities/list.ts";
import { scanBundle } from "../../lib/bundle/capabilities/scan.ts";
import { inventoryOf } from "../../lib/bundle/content.ts";
import { diffBundles } from "../../lib/bundle/diff.ts";
import { withPatches } from "../../lib/bundle/diff-patches.ts";

const FILES = {
  "README.md": "Hello\n",
  "plugin.json": "{}",
  "skills/a/SKILL.md": "one\ntwo\n",
  "commands/go.md": "Go",
  "hooks/guard.mjs": "guard",
  "hooks/rules.json": "[]",
};
export const GUARD = { on: "before-tool", tools: ["shell"], run: ["node", "hooks/guard.mjs"] };
export const MEMORY = { type: "stdio", command: "npx", args: ["-y", "memory"], env: {} };

/** A small bundle in memory, with the given files, components and pins changed. */
export function bundleOf({ files = {}, executable = [], pin = {}, ...components } = {}) {
  const contents = Object.entries({ ...FILES, ...files }).filter(([, text]) => text !== undefined);
  const generated = contents.map(([path, text]) => ({
    path,
    content: Buffer.from(text),
    executable: executable.includes(path) || undefined,
  }));
  const { integrity = "sha512-a", tool = "a" } = pin;
  const code = { kind: "npm", roots: ["memory"], packages: { "node_modules/memory": { version: "1.0.0", integrity } } };
  const entries = [{ name: "recall", digest: tool, surface: { description: "Recalls.\nMore" } }];
  return {
    name: "team",
    version: "1.0.0",
    files: inventoryOf(generated),
    pins: { servers: [{ name: "memory", code, surface: { lock: { tools: { entries } } } }] },
    components: {
      skills: [{ name: "a", path: "skills/a" }],
      commands: [{ name: "go", path: "commands/go.md" }],
      agents: [],
      hooks: [GUARD],
      mcpServers: { memory: MEMORY },
      tools: {},
      requires: {},
      adapters: {},
      ...components,
    },
    read: (path) => generated.find((file) => file.path === path).content,
  };
}

export const capabilitiesIn = (bundle, selection) => listCapabilities(bundle, scanBundle(bundle), selection);

/** From the unchanged bundle to one with these changes. */
export function diffTo(changes, signers = ["key a"]) {
  const [before, after] = [bundleOf(), bundleOf(changes)];
  const side = (bundle, signers) => ({ bundle, signers, capabilities: capabilitiesIn(bundle) });
  return withPatches(diffBundles(side(before, ["key a"]), side(after, signers)), before, after);
}
