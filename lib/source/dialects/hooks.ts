import * as v from "valibot";
import type { Hook } from "../../bundle/model.ts";
import type { JsonObject } from "../../support/json.ts";
import { compiled } from "../../support/patterns.ts";
import { recordOf, validate } from "../../support/validate.ts";
import { defined, isRecord, listOf, unlessEmpty } from "../../support/values.ts";
import { attempt, type Finding, finding } from "../findings.ts";
import { cleanPath, type Tree } from "../tree.ts";
import { isClaudeEvent, triggerOf } from "./hook-events.ts";
import { type Declaration, misshapen, REQUIRED_GUARD, readDeclaration, unlessGuard } from "./plugin.ts";
import { anchored, shellLine } from "./shell-lines.ts";

export interface DeclaredHook {
  readonly file: string;
  readonly hook: Hook;
}

interface HooksFile {
  readonly file: string;
  readonly tree: Tree;
  /** For the harnesses whose hooks look like Claude's and differ; the manifest's name tells. */
  readonly dialect: string | undefined;
  readonly findings: Finding[];
}

const USUAL_FILES = ["hooks/hooks.json", "hooks.json"];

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
  const declared = declarations.filter(({ fields }) => fields.hooks !== undefined);
  const given = declared.flatMap(({ file, fields }) => listOf(fields.hooks).map((value) => ({ file, value })));
  // Claude loads the usual file beside those that its manifest names; the others load only what theirs names.
  const usual = declared.every(({ file }) => file.includes(".claude-plugin/")) ? USUAL_FILES : [];
  const files = new Set([
    ...usual.filter((path) => tree.has(path)).slice(0, 1),
    ...given.flatMap(({ value }) => (typeof value === "string" ? [cleanPath(value)] : [])),
  ]);
  const documents = [
    ...[...files].flatMap(
      (file) => unlessGuard(tree, file, findings, () => ({ file, value: readDeclaration(tree, file).fields })) ?? [],
    ),
    ...given.filter(({ value }) => typeof value !== "string"),
  ];
  const dialect = /gemini|kimi/.exec(declarations[0]?.file ?? "")?.[0];
  return documents.flatMap(({ file, value }) =>
    (unlessGuard(tree, file, findings, () => handlersOf(file, value)) ?? []).flatMap(([event, handler]) => {
      const read = (): Hook | undefined => readHandler(event, handler, { file, tree, dialect, findings });
      const hook = REQUIRED_GUARD.test(JSON.stringify(handler)) ? read() : attempt(findings, file, read);
      return hook ? [{ file, hook }] : [];
    }),
  );
}

function handlersOf(file: string, document: unknown): [event: string, handler: unknown][] {
  if (!isRecord(document)) throw misshapen(file, "hooks must be a path or an object");
  if (typeof document.event === "string") {
    const { event, ...handler } = document;
    return [[event, handler]];
  }
  const { $schema: _schema, description: _description, version: _version, hooks, ...bare } = document;
  if (Array.isArray(hooks)) return hooks.flatMap((entry) => handlersOf(file, entry));
  return Object.entries(isRecord(hooks) ? hooks : bare).flatMap(([event, groups]) =>
    listOf(groups).flatMap((group) => {
      if (!isRecord(group)) throw misshapen(file, `${event} must be a list of objects`);
      const handlers = "hooks" in group ? listOf(group.hooks) : [group];
      return handlers.map((handler): [string, unknown] => [
        event,
        isRecord(handler) ? { matcher: group.matcher, ...handler } : handler,
      ]);
    }),
  );
}

function readHandler(event: string, given: unknown, { file, tree, dialect, findings }: HooksFile): Hook | undefined {
  const origin = { what: `The ${event} hook in ${file}`, hint: "Correct those fields." };
  const { matcher, ...handler } = validate(handlerSchema, given, origin);
  const { type = "command", command, args, bash, env, timeout, timeoutSec, ...extra } = handler;
  const line = bash ?? (command && args ? shellLine([command, ...args]) : command);
  const foreign = dialect === "gemini" || !isClaudeEvent(event) || bash !== undefined;
  const moment = triggerOf(event, matcher ?? undefined, foreign);
  if (!moment || (!line && extra.powershell)) {
    const cause = moment ? "has only a PowerShell line" : "is for an event that only its own harness has";
    findings.push(finding("not-carried", file, `the ${event} hook ${cause}, and is left out`));
    return undefined;
  }
  if (moment.matcher && moment.matcher !== "*" && !compiled(moment.matcher)) {
    const message = `the matcher ${moment.matcher} of the ${event} hook is no regular expression, so the hook runs for every call`;
    findings.push(finding("hook-matcher", file, message));
  }
  if (type !== "command") return { ...moment, native: handler as JsonObject };
  if (!line) throw misshapen(file, `the ${event} hook has no command`);
  if (foreign) {
    // Such keys would be errors in the entries that we write for other harnesses.
    const unused = [
      ...Object.keys(extra).filter((key) => extra[key] !== "."),
      ...(matcher && !moment.matcher ? ["matcher"] : []),
    ];
    const without = unused.length > 0 ? `, and runs without its ${unused.join(", ")}` : "";
    findings.push(finding("hook-dialect", file, `the ${event} hook was written for another protocol${without}`));
  }
  const exports = Object.entries(env ?? {}).map(([name, value]) => `export ${name}=${shellLine([value])}; `);
  return defined({
    ...moment,
    shell: exports.join("") + (foreign || dialect === "kimi" ? anchored(line, tree) : line),
    timeout: timeoutSec || (timeout && Math.ceil(dialect === "gemini" ? timeout / 1000 : timeout)) || undefined,
    extra: foreign ? undefined : unlessEmpty(extra as JsonObject),
  });
}
