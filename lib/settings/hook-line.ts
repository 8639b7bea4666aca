// Native plugins carry this file, so it imports nothing heavy.
import type { Hook } from "../bundle/model.ts";
import { asVariableName, NAMED_SETTING, namedBy, OPTION_PREFIX } from "../bundle/settings.ts";
import type { Environment } from "../context.ts";

/** The hook with each setting that it names filled in. A shell reads a value from its variable, so that it stays text. */
export function withValues<Filled extends Hook>(hook: Filled, values: Environment): Filled {
  const variableOf = (name: string): string => OPTION_PREFIX + asVariableName(name);
  if (hook.run) {
    const fill = (_: string, name: string): string => values[variableOf(name)] ?? "";
    return { ...hook, run: hook.run.map((word) => word.replace(NAMED_SETTING, fill)) };
  }
  if (hook.shell === undefined || namedBy(hook).length === 0) return hook;
  const prefix = hook.extra?.shell === "powershell" ? "env:" : "";
  let quote: string | undefined;
  // A line that was made from a list of words has a backslash before the placeholder.
  const tokens = new RegExp(`\\\\?${NAMED_SETTING.source}|\\\\.|['"]`, "gs");
  const shell = hook.shell.replace(tokens, (token, name: string | undefined) => {
    if (name === undefined) {
      if (token === quote) quote = undefined;
      else if (token.length === 1) quote ??= token;
      return token;
    }
    const variable = `\${${prefix}${variableOf(name)}}`;
    return quote === '"' ? variable : `${quote ?? ""}"${variable}"${quote ?? ""}`;
  });
  return { ...hook, shell };
}
