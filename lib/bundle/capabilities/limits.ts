import type { BundleIndex, Hook } from "../model.ts";
import { namedHooks } from "../parts.ts";
import { describeServers } from "../pins/status.ts";
import { toolFilterOf } from "../server-options.ts";
import { grantedTools, hidesFromModel, toolListsOf } from "../tool-lists.ts";
import { hookGroupsOf, type InstalledText } from "./declared.ts";
import type { Limit } from "./model.ts";

const WEAKENED_GUARD = "the guard no longer checks";

/** A hook that can stop a tool call. */
export function isGuard({ on, required }: Hook): boolean {
  return required === true || on === "before-tool" || on === "permission-request";
}

/** `listsOf` gives the data files that a guard reads. */
export function limitsOfPrograms(bundle: BundleIndex, listsOf: (hook: string) => readonly string[]): Limit[] {
  const guards = namedHooks(bundle.components.hooks).filter(isGuard);
  return [
    ...guards.flatMap(({ name, on, matcher, tools, required, extra = {} }): Limit[] => {
      const of = { part: `hook:${name}`, ...(required && { required }) };
      const covers = matcher === undefined && tools ? tools : alternativesOf(matcher);
      return [
        { ...of, id: `on ${on}`, guard: true, dropped: `no longer guards ${on}`, covers, weakened: WEAKENED_GUARD },
        ...(required ? [{ ...of, id: "required", dropped: "the guard is no longer required" }] : []),
        ...(extra.if ? [] : [{ ...of, id: "always", dropped: "the guard now runs only under a condition" }]),
        ...(extra.async ? [] : [{ ...of, id: "awaited", dropped: "the guard now runs in the background" }]),
        ...listsOf(name).map((path) => ({ part: of.part, id: path, dropped: `the guard no longer reads ${path}` })),
      ];
    }),
    ...describeServers(bundle).flatMap(({ name, pinned, pinnable, tools }) => [
      ...(pinned && pinnable ? [{ part: `server:${name}`, id: "pin", dropped: "its code is no longer pinned" }] : []),
      ...(tools ? [{ part: `server:${name}`, id: "tools", dropped: "its tools are no longer recorded" }] : []),
    ]),
    ...Object.entries(bundle.components.mcpServers).flatMap(([name, server]) => {
      const { included: allows, excluded: covers } = toolFilterOf(server);
      const of = { part: `server:${name}`, weakened: "may now offer" };
      return [
        ...(allows ? [{ ...of, id: "included", dropped: "may now offer all its tools", allows }] : []),
        ...(covers.length > 0
          ? [{ ...of, id: "excluded", dropped: `may now offer ${covers.join(", ")}`, covers }]
          : []),
      ];
    }),
  ];
}

/** A skill's copies for several harnesses keep a limit only if each of them has it. */
export function limitsOfTexts(texts: readonly InstalledText[]): Limit[] {
  const byPart = new Map<string, Limit[]>();
  for (const text of texts.filter(({ nested }) => !nested)) {
    const [own, others] = [limitsOfText(text), byPart.get(text.part)];
    byPart.set(text.part, others?.filter(({ id }) => own.some((limit) => limit.id === id)) ?? own);
  }
  return [...byPart.values()].flat();
}

function limitsOfText({ kind, part, header }: InstalledText): Limit[] {
  const { listed, barred } =
    kind === "agents" ? toolListsOf(header) : { listed: undefined, barred: grantedTools(header["disallowed-tools"]) };
  const guarded = guardedBy(header);
  const weakened = "may now use";
  const limits: (Omit<Limit, "part"> | false | undefined)[] = [
    listed && {
      id: "tools",
      dropped: `is no longer held to ${listed.join(", ") || "no tools"}`,
      allows: listed,
      weakened,
    },
    barred.length > 0 && {
      id: "barred",
      dropped: `is no longer kept from ${barred.join(", ")}`,
      covers: barred,
      weakened: "is no longer kept from",
    },
    guarded.length > 0 && { id: "guard", dropped: "its guard is removed", covers: guarded, weakened: WEAKENED_GUARD },
    kind !== "agents" && hidesFromModel(header) && { id: "user-only", dropped: "is no longer for the user alone" },
  ];
  return limits.flatMap((limit) => (limit ? [{ part, ...limit }] : []));
}

/** The tools that the hooks of a frontmatter can stop. */
export function guardedBy(header: InstalledText["header"]): string[] {
  return hookGroupsOf(header).flatMap(({ event, matcher }) => (event === "PreToolUse" ? alternativesOf(matcher) : []));
}

/** `Edit|Write` is two tools. Any other regular expression is compared as it is written. */
function alternativesOf(matcher = ""): string[] {
  if (["", "*", ".*"].includes(matcher)) return ["*"];
  return /[()[\]\\]/.test(matcher) ? [matcher] : matcher.split("|");
}
