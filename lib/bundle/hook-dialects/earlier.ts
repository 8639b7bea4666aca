// Earlier releases signed hooks without their dialect. The plugin's own files, which they signed too, still tell it.
import { posix } from "node:path";
import { hasCode } from "../../errors.ts";
import { readJsonc } from "../../support/documents.ts";
import { asText, defined, isRecord, listOf } from "../../support/values.ts";
import type { Bundle, Hook } from "../model.ts";
import { findFile } from "../paths.ts";
import { authorOf, type Handler, triggerOf } from "./events.ts";
import { handlersOf, hookSources, optionsOf } from "./files.ts";
import { MANIFESTS } from "./manifest.ts";

/** Gives nothing for a file that the bundle does not have. */
type Read = (path: string) => Buffer | undefined;

export function hooksOf({ components, files, read }: Bundle): Hook[] {
  return withDialects(components.hooks, (path) => findFile(files, path) && read(path));
}

/** The hooks as this release would have read them. One that needs no change is returned itself. */
export function withDialects<One extends Hook>(hooks: readonly One[], read: Read): One[] {
  const taken = new Set<Handler>();
  const byRoot = new Map<string, ReturnType<typeof declaredIn>>();
  return hooks.map((hook) => {
    const { origin = ".", shell } = hook;
    if (hook.dialect || shell === undefined) return hook;
    const { manifest, handlers } = byRoot.get(origin) ?? declaredIn((path) => read(posix.join(origin, path)));
    byRoot.set(origin, { manifest, handlers });
    for (const one of handlers) {
      const [event, handler] = one;
      if (taken.has(one) || !isRecord(handler)) continue;
      const trigger = triggerOf(event, asText(handler.matcher), authorOf(one, handlers, manifest));
      const line = [handler.bash ?? handler.command, ...listOf(handler.args)].join(" ");
      const isSame = trigger?.on === hook.on && String(trigger.tools) === String(hook.tools);
      if (!isSame || !bare(line) || !bare(shell).endsWith(bare(line))) continue;
      taken.add(one);
      const options = defined(optionsOf(handler, trigger.dialect));
      if (!trigger.dialect && (hook.required || !options.required)) return hook;
      return { ...hook, matcher: undefined, ...trigger, ...options };
    }
    return hook;
  });
}

function declaredIn(read: Read): { manifest?: string; handlers: Handler[] } {
  const parse = (file: string): unknown => readJsonc(read(file) ?? Buffer.from("{}"), file);
  const manifest = MANIFESTS.find(read);
  try {
    const fields = manifest && parse(manifest);
    const declarations = manifest && isRecord(fields) ? [{ file: manifest, fields }] : [];
    const sources = hookSources(declarations, (path) => read(path) !== undefined);
    return { manifest, handlers: sources.flatMap(({ file, value = parse(file) }) => handlersOf(file, value)) };
  } catch (error) {
    // A file that does not parse gave no hooks.
    if (hasCode(error, "invalid-input")) return { handlers: [] };
    throw error;
  }
}

/** A line without its folders and quotes, which the reader changed. */
function bare(line: string): string {
  const words = line.replaceAll("${/}", "/").replace(/["\\]/g, "").trim().split(/\s+/);
  return words.map((word) => word.slice(word.lastIndexOf("/") + 1).replace(/\$\{?\w*(ROOT|Path)\}?/, "")).join(" ");
}
