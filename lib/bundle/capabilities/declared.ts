import { asText, isRecord, listOf } from "../../support/values.ts";
import { CODE_FIELDS, fieldsTakenOut, GRANT_FIELDS } from "../active.ts";
import type { BundleIndex } from "../model.ts";
import { findFile } from "../paths.ts";
import { grantedTools } from "../tool-lists.ts";
import { type Capability, capability, titleOfPart } from "./model.ts";
import { commandLine, describeHandler } from "./programs.ts";
import type { LoadedText, TextScan } from "./scanned.ts";

/** A text as it is installed. */
export interface InstalledText extends LoadedText, TextScan {
  readonly header: Record<string, unknown>;
}

/** One group of handlers in a frontmatter's `hooks`. */
export interface HookGroup {
  readonly event: string;
  readonly matcher?: string;
  readonly handlers: readonly unknown[];
}

export function asInstalled(bundle: BundleIndex, text: LoadedText, scan: TextScan = {}): InstalledText {
  const { header = {}, unreadable } = scan;
  const takenOut = text.nested ? [] : fieldsTakenOut(bundle, text.kind, text.owner, header);
  const kept = Object.fromEntries(Object.entries(header).filter(([field]) => !takenOut.includes(field)));
  // No harness runs the body of a subagent.
  const shell = text.kind === "agents" ? [] : scan.shell;
  return { ...text, ...scan, header: kept, shell, unreadable: "<<" in kept || unreadable || undefined };
}

/** What a skill, command or subagent starts or grants by its own text. */
export function declaredBy(bundle: BundleIndex, text: InstalledText): Capability[] {
  const { part, path, header, shell = [], nested, unreadable } = text;
  const owner = titleOfPart(part) + (nested ? ` (${nested})` : "");
  const mode = asText(header.permissionMode) ?? "default";
  const granted = [
    ...GRANT_FIELDS.flatMap((field) => grantedTools(header[field])),
    ...(["default", "plan"].includes(mode) || text.kind !== "agents" ? [] : [`permissionMode ${mode}`]),
  ];
  const unknown = "its frontmatter cannot be read, and may start anything";
  return [
    ...hookGroupsOf(header).flatMap(({ event, matcher, handlers }) =>
      handlers.map((handler) => {
        const name = `${owner}: ${event}${matcher ? ` (${matcher})` : ""}`;
        return capability("hook", name, actionOf(handler), { part, substance: handler });
      }),
    ),
    ...serversIn(header).map(([name, server]) => {
      const detail = `${actionOf(server)} (in its frontmatter, not pinned)`;
      return capability("server", `${owner}: ${name}`, detail, { part, substance: server, unpinned: true });
    }),
    ...granted.map((tool) => capability("allowed-tool", `${owner}: ${tool}`, "used without asking", { part })),
    ...shell.map((code) => capability("inline-code", owner, code, { part })),
    ...(unreadable
      ? [capability("inline-code", owner, unknown, { part, substance: findFile(bundle.files, path) })]
      : []),
  ];
}

/** A shape that we do not know is shown as it is written. */
export function hookGroupsOf(header: Readonly<Record<string, unknown>>): HookGroup[] {
  const hooks = header[CODE_FIELDS.hooks];
  return Object.entries(isRecord(hooks) ? hooks : { hooks: hooks || [] }).flatMap(([event, groups]) =>
    listOf<unknown>(groups).map((group) =>
      isRecord(group) && Array.isArray(group.hooks)
        ? { event, matcher: asText(group.matcher), handlers: group.hooks }
        : { event, handlers: [group] },
    ),
  );
}

/** A bare name only refers to a server that the user has already. */
function serversIn(header: Readonly<Record<string, unknown>>): [string, unknown][] {
  return listOf(header[CODE_FIELDS.servers]).flatMap((item) => (isRecord(item) ? Object.entries(item) : []));
}

/** Headers and variables are left out: one may hold a token. */
function actionOf(declaration: unknown): string {
  const { command, args, url } = isRecord(declaration) ? declaration : ({} as Record<string, unknown>);
  const words = listOf(args).map((word) => (typeof word === "string" ? word : JSON.stringify(word)));
  const started = asText(command) && `${asText(command)} ${commandLine(words)}`.trimEnd();
  return [started, asText(url)].filter(Boolean).join(" ") || describeHandler(declaration);
}
