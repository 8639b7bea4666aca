import * as v from "valibot";
import { authorOf, type Handler, triggerOf } from "../../bundle/hook-dialects/events.ts";
import { handlersOf, hookSources, optionsOf } from "../../bundle/hook-dialects/files.ts";
import { dialectOf } from "../../bundle/hook-dialects/index.ts";
import { type Declaration, misshapen } from "../../bundle/hook-dialects/manifest.ts";
import type { Hook } from "../../bundle/model.ts";
import { cleanPath } from "../../bundle/paths.ts";
import type { JsonObject } from "../../support/json.ts";
import { compiled } from "../../support/patterns.ts";
import { recordOf, validate } from "../../support/validate.ts";
import { defined, isRecord, listOf } from "../../support/values.ts";
import { attempt, type Finding, finding } from "../findings.ts";
import type { Tree } from "../tree.ts";
import { REQUIRED_GUARD, readDeclaration, unlessGuard } from "./plugin.ts";
import { anchored, shellLine } from "./shell-lines.ts";

export interface DeclaredHook {
  readonly file: string;
  readonly hook: Hook;
}

interface HooksFile {
  readonly file: string;
  readonly tree: Tree;
  /** The one that the hook was written for, unless that is Claude Code. */
  readonly harness: string | undefined;
  readonly findings: Finding[];
}

const HONOURED_KEYS = ["name", "description", "comment", "powershell", "cwd", "failClosed", "loop_limit"];

const seconds = v.optional(v.pipe(v.union([v.number(), v.string()]), v.transform(Number), v.number(), v.minValue(0)));
const handlerSchema = v.looseObject({
  type: v.optional(v.picklist(["command", "prompt", "agent", "http", "mcp_tool"])),
  command: v.optional(v.string()),
  args: v.optional(v.array(v.string())),
  bash: v.optional(v.string()),
  matcher: v.nullish(v.string()),
  env: v.optional(recordOf(v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/)), v.string())),
  timeout: seconds,
  timeoutSec: seconds,
});

export function readPluginHooks(tree: Tree, declarations: readonly Declaration[], findings: Finding[]): DeclaredHook[] {
  const manifest = declarations[0]?.file;
  return hookSources(declarations, (path) => tree.has(path)).flatMap(({ file, value }) => {
    const readAll = (): Handler[] => {
      const document = value ?? readDeclaration(tree, file).fields;
      if (isRecord(document) && listOf(document.modules).length > 0)
        findings.push(finding("not-carried", file, "`modules` run inside Claude Code, out of the launcher's reach"));
      return handlersOf(file, document);
    };
    const handlers = unlessGuard(tree, file, findings, readAll) ?? [];
    return handlers.flatMap((one) => {
      const [event, handler] = one;
      const harness = authorOf(one, handlers, manifest);
      const read = (): Hook | undefined => readHandler(event, handler, { file, tree, harness, findings });
      const hook = REQUIRED_GUARD.test(JSON.stringify(handler)) ? read() : attempt(findings, file, read);
      return hook ? [{ file, hook }] : [];
    });
  });
}

function readHandler(event: string, given: unknown, { file, tree, harness, findings }: HooksFile): Hook | undefined {
  const origin = { what: `The ${event} hook in ${file}`, hint: "Correct those fields." };
  const { matcher, ...handler } = validate(handlerSchema, given, origin);
  const { type = "command", command, args, bash, env, timeout, timeoutSec, ...others } = handler;
  const line = bash ?? (command && args ? shellLine([command, ...args]) : command);
  const moment = triggerOf(event, matcher ?? undefined, harness);
  if (!moment || (!line && others.powershell)) {
    const cause = moment ? "has only a PowerShell line" : "is for an event that skilloci does not know";
    if (others.failClosed === true) throw misshapen(file, `the required ${event} hook ${cause}`);
    findings.push(finding("not-carried", file, `the ${event} hook ${cause}, and is left out`));
    return undefined;
  }
  if (matcher && matcher !== "*" && !compiled(matcher)) {
    const message = `the matcher ${matcher} of the ${event} hook is no regular expression, so the hook runs for every call`;
    findings.push(finding("hook-matcher", file, message));
  }
  const { dialect, ...trigger } = moment;
  if (type !== "command") return { ...trigger, native: handler as JsonObject };
  if (!line) throw misshapen(file, `the ${event} hook has no command`);
  const foreign = dialectOf(moment)?.events !== undefined || bash !== undefined;
  const unused = foreign ? Object.keys(others).filter((key) => !HONOURED_KEYS.includes(key)) : [];
  if (unused.length > 0)
    findings.push(finding("hook-dialect", file, `the ${event} hook runs without its ${unused.join(", ")}`));
  const folder = foreign && typeof others.cwd === "string" ? cleanPath(others.cwd) : ".";
  const base = tree.under(folder).length > 0 ? "${CLAUDE_PLUGIN_ROOT}/" : "${CLAUDE_PROJECT_DIR}/";
  const cd = folder === "." ? "" : `cd ${shellLine([/^[/$]/.test(folder) ? folder : base + folder])} || exit; `;
  const exports = Object.entries(env ?? {}).map(([name, value]) => `export ${name}=${shellLine([value])}; `);
  return defined({
    ...moment,
    shell: cd + exports.join("") + (foreign || harness === "kimi" ? anchored(line, tree) : line),
    timeout: timeoutSec || (timeout && Math.ceil(harness === "gemini" ? timeout / 1000 : timeout)) || undefined,
    ...optionsOf(handler, dialect),
  });
}
