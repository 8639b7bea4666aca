// A hook's `if`, such as `Bash(git push *)` or `Edit(*.ts)`, for the harnesses that cannot test it themselves.
import { homedir } from "node:os";
import { testPattern } from "../../support/patterns.ts";
import { matchesWildcard } from "../../support/wildcard.ts";
import { TOOLS_OF_KIND } from "./matcher.ts";
import { asObject, type Payload } from "./protocol.ts";

/** More than plain commands in a row, so that what it runs cannot be told. */
const INTRICATE = /[$`(){}\\]|<<|\b(if|for|while|until|case|eval)\s/;
const WRAPPERS = /^(\w+=\S*\s+|(time|nice|nohup|command|env|xargs|timeout \S+)\s+)+/;

/** In any doubt it holds, so that no guard is skipped because of it. */
export function conditionHolds(rule: string, { tool_name, tool_input, cwd }: Payload): boolean {
  const [, name, wanted = "*"] = /^([\w*-]+)(?:\((.*)\))?$/s.exec(rule.trim()) ?? [];
  const tool = String(tool_name ?? "");
  if (!name || !tool) return true;
  const tools = name === "Edit" ? TOOLS_OF_KIND.edit : [name, `${name}__*`];
  if (!tools.some((one) => matchesWildcard(one, tool))) return false;

  const { command, file_path: path, url } = asObject(tool_input) ?? {};
  if (wanted === "*" || wanted === "") return true;
  if (TOOLS_OF_KIND.shell.includes(tool)) return typeof command !== "string" || commandFits(wanted, command);
  if (typeof path === "string") return pathFits(wanted, path.replaceAll("\\", "/"), String(cwd ?? ""));
  if (!wanted.startsWith("domain:") || typeof url !== "string" || !URL.canParse(url)) return true;
  return matchesWildcard(wanted.slice("domain:".length), new URL(url).hostname);
}

function commandFits(wanted: string, line: string): boolean {
  const pattern = wanted.replace(/:\*$/, " *");
  const commands = [line, ...line.replace(/['"]/g, "").split(/[;&|\n]+/)].map((one) => one.trim().replace(/\s+/g, " "));
  return (
    INTRICATE.test(line) ||
    commands
      .flatMap((one) => [one, one.replace(/^\w+=.*?(?=\s[a-z./])\s/, ""), one.replace(WRAPPERS, "")])
      .some((one) => matchesWildcard(pattern, one) || matchesWildcard(pattern.replace(/ \*$/, ""), one))
  );
}

/** As in .gitignore, at any depth. `//` starts at the root and `~/` at home. */
function pathFits(wanted: string, path: string, cwd: string): boolean {
  const absolute = wanted.replace(/^~(?=\/)/, () => `/${homedir().replaceAll("\\", "/")}`);
  const glob = absolute.startsWith("//") ? absolute.slice(1) : `**/${wanted.replace(/^\.?\//, "")}`;
  const source = glob.replace(/\/$/, "").replace(/\*\*\/|\*\*|\[[^\]]+\]|\W/g, (sign) => {
    if (sign.length > 2 && sign.startsWith("[")) return sign.replace("[!", "[^");
    return { "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]" }[sign] ?? `\\${sign}`;
  });
  const inProject = !absolute.startsWith("//") && path.startsWith(`${cwd}/`) ? path.slice(cwd.length) : path;
  return testPattern(`^${source}(?:/.*)?$`, inProject) ?? true;
}
