import type { AvailableHit } from "../../lib/catalog/available.ts";
import { type SearchResult, search } from "../../lib/operations/search.ts";
import type { SearchHit } from "../../lib/search/rank.ts";
import { describeDeprecation } from "../../lib/trust/deprecation.ts";
import type { Command } from "../command.ts";
import { atMost, shortDigest } from "../format.ts";
import { registryOptions, scopeOptions, trustOptions } from "../options.ts";
import type { Line } from "../terminal.ts";

const PARTS_SHOWN = 3;
const SUMMARY_CHARACTERS = 100;

export const run: Command = async ({ args, flags, common }) => {
  const result = await search({
    ...{ ...common, ...scopeOptions(flags), ...registryOptions(flags), ...trustOptions(flags) },
    query: args.join(" "),
    limit: flags.limit === undefined ? undefined : Number(flags.limit),
    catalog: flags.catalog,
    bundleKeys: flags["bundle-key"],
  });
  return { result, lines: report(result, flags.catalog !== undefined) };
};

function report({ hits, available, catalog }: SearchResult, catalogAlone: boolean): Line[] {
  const list = (lines: Line[], what: string): Line[] =>
    lines.length > 0 ? lines.slice(1) : [`${what} matches. Try other words.`];
  const installed = list(hits.flatMap(hitLines), "No locked skill");
  if (!available || !catalog) return installed;
  const offered = list(available.flatMap(availableLines), catalogAlone ? "Nothing in the catalogue" : "Nothing more");
  if (catalogAlone) return offered;
  const title = (text: string): Line[] => [{ text, style: "good" }, ""];
  return [...title("Installed"), ...installed, "", ...title(`Available from ${catalog.reference}`), ...offered];
}

function hitLines({ skill, headings, excerpt, bundle, version, digest, path, startLine, endLine }: SearchHit): Line[] {
  const release = version ? `${bundle} ${version}` : bundle;
  return [
    "",
    { text: [skill, ...headings].join(" > "), style: "heading" },
    ...(excerpt ? [`  ${excerpt}`] : []),
    { text: `  ${path}:${startLine}-${endLine}  ${release}  ${shortDigest(digest)}`, style: "faint" },
  ];
}

function availableLines(hit: AvailableHit): Line[] {
  const { name, tag, description, deprecated, parts, capabilities, signer, pull } = hit;
  const kinds = new Set(capabilities.map(({ kind }) => kind));
  const runs = kinds.size > 0 ? `can run or reach: ${[...kinds].join(", ")}` : "text only";
  const advice = "  You have not named that signer. Ask the publisher for their --key or --identity, and add it to:";
  const matches = parts.map((part) => `${part.kind}:${part.name}  ${summary(part.description ?? "")}`.trimEnd());
  return [
    "",
    { text: `${name} ${tag}`, style: "heading" },
    ...(deprecated ? [{ text: `  This version ${describeDeprecation(deprecated)}`, style: "warning" } as const] : []),
    ...(description ? [`  ${summary(description)}`] : []),
    ...atMost(PARTS_SHOWN, matches),
    { text: `  ${runs}; listed as signed by ${signer}`, style: "faint" },
    ...(pull.trustedBy === "nobody" ? [{ text: advice, style: "warning" } as const] : []),
    `  ${pull.command}`,
  ];
}

function summary(text: string): string {
  const characters = [...text.replace(/\s+/g, " ")];
  return characters.slice(0, SUMMARY_CHARACTERS).join("") + (characters.length > SUMMARY_CHARACTERS ? "..." : "");
}
