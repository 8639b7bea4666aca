import { join } from "node:path";
import { testPattern } from "../../support/patterns.ts";
import { listOf } from "../../support/values.ts";
import { fieldOf, readManagedFiles } from "../files.ts";
import type { ManagedHarness, ServerTarget } from "../model.ts";

export const codex: ManagedHarness = {
  id: "codex",
  unseen: "cloud-managed requirements and macOS managed preferences",
  // Without the feature, a user could switch every hook off.
  exported: (hooks) => ({ path: "etc/codex/requirements.toml", document: { features: { hooks: true }, hooks } }),

  async read({ platform, env }) {
    const folder = platform === "win32" ? join(env.ProgramData || "C:\\ProgramData", "OpenAI", "Codex") : "/etc/codex";
    const paths = ["managed_config.toml", "requirements.toml"].map((name) => join(folder, name));
    const found = await readManagedFiles("codex", paths);
    const required = (setting: string) => found.all(setting).find(({ file }) => file === paths[1]);
    const hooksOnly = required("allow_managed_hooks_only");
    return {
      ...found,
      allHooks: found.is("features.hooks", false) ?? found.is("features.codex_hooks", false),
      ownHooks: hooksOnly?.value === true ? hooksOnly : undefined,
      server({ name, target, launcher }) {
        const list = required("mcp_servers");
        const identity = fieldOf(fieldOf(list?.value, name), "identity");
        if (!list || isIdentity(identity, launcher ? { command: launcher } : target)) return undefined;
        const remedy =
          launcher &&
          `list ${name} with the executable and arguments ${JSON.stringify(launcher)}, which is all that Codex sees`;
        return { ...list, remedy };
      },
    };
  },
};

function isIdentity(identity: unknown, target: ServerTarget): boolean {
  if ("url" in target) return fits(fieldOf(identity, "url"), target.url);
  const command = fieldOf(identity, "command");
  const [program, ...args] = target.command;
  if (typeof command === "string") return command === program;
  const rules = listOf(fieldOf(command, "args"));
  const isProgram = fieldOf(command, "executable") === program;
  return isProgram && rules.length === args.length && args.every((arg, at) => fits(rules[at], arg));
}

function fits(rule: unknown, text: string): boolean {
  const [match, value, expression] = ["match", "value", "expression"].map((key) => fieldOf(rule, key));
  if (match === "regex") return testPattern(`^(?:${expression})$`, text) === true;
  return match === "prefix" ? text.startsWith(String(value)) : (value ?? rule) === text;
}
