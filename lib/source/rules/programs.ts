import type { Bundle } from "../../bundle/model.ts";
import { findFile } from "../../bundle/paths.ts";
import { templatesOf } from "../../bundle/placeholders.ts";
import { namedBy, namesIn, ofSource } from "../../bundle/settings.ts";
import { hasUnknownPlaceholder, PLUGIN_ROOT, pathsUnderRoot } from "../dialects/spellings.ts";
import { type Finding, finding } from "../findings.ts";
import { MANIFEST_FILE } from "../manifest.ts";
import type { Source } from "../read.ts";
import { unpinnedCommand } from "./commands.ts";
import { KNOWN_TOKEN, literalTokens } from "./secrets.ts";

/** Hooks and servers. Whether a server's package is pinned is for `pin` and `push` to say. */
export function checkPrograms({ bundle, programs }: Source): Finding[] {
  const findings: Finding[] = [];
  for (const { file, name, server } of programs.servers) {
    for (const place of literalTokens(server)) {
      findings.push(finding("literal-token", file, `the server ${name} has what looks like a secret in ${place}`));
    }
    if (templatesOf(server).some(hasUnknownPlaceholder)) {
      const message = `the server ${name} has a \${...} that nothing would fill`;
      findings.push({ ...finding("unknown-placeholder", file, message), part: `server:${name}` });
    }
    if (server.type === "stdio") findings.push(...checkExecutable(bundle, pathsUnderRoot(`"${server.command}"`)[0]));
  }
  const settings = ofSource(bundle.components.settings ?? [], {});
  const declared = settings.map(({ name }) => name);
  for (const { file, ...part } of [...programs.servers, ...programs.hooks]) {
    const program = "server" in part ? part.server : part.hook;
    const inArguments = "type" in program ? namesIn("args" in program ? program.args.join(" ") : "") : namedBy(program);
    for (const { name } of settings.filter((one) => one.secret && inArguments.includes(one.name)))
      findings.push(
        finding("secret-argument", file, `the secret ${name} is on a command line, where other users can see it`),
      );
    const undeclared = namedBy(program).filter((name) => !declared.includes(name));
    // A plugin's own harness lets this pass, and the setting then counts as a required secret.
    const rule = file === MANIFEST_FILE ? "unknown-placeholder" : "broken-reference";
    findings.push(...undeclared.map((name) => finding(rule, file, `the setting ${name} is used, and not declared`)));
  }
  for (const { file, hook } of programs.hooks) {
    const line = hook.shell ?? hook.run?.join(" ") ?? "";
    if (KNOWN_TOKEN.test(JSON.stringify(hook))) {
      findings.push(finding("literal-token", file, `the ${hook.on} hook holds what looks like a token`));
    }
    const unpinned = unpinnedCommand(line);
    if (unpinned) findings.push(finding("unpinned-command", file, `the ${hook.on} hook ${unpinned.message}`));
    const startsInRoot = /^"?\0/.test(line.replace(PLUGIN_ROOT, "\0"));
    findings.push(...checkExecutable(bundle, startsInRoot ? pathsUnderRoot(line)[0] : hook.run?.[0]));
  }
  return [...new Map(findings.map((entry) => [JSON.stringify(entry), entry])).values()];
}

function checkExecutable(bundle: Bundle, program: string | undefined): Finding[] {
  const entry = program === undefined ? undefined : findFile(bundle.files, program);
  if (!entry || entry.executable) return [];
  return [finding("not-executable", entry.path, "is started as a program, and is not executable")];
}
