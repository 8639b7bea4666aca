import type { Origin } from "../../lib/bundle/model.ts";
import { type InspectResult, inspect } from "../../lib/operations/inspect.ts";
import type { Command } from "../command.ts";
import { bytes, count, shortDigest, table } from "../format.ts";
import { capabilityLines, describeContents, heading } from "../install-report.ts";
import { registryOptions, scopeOptions, trustOptions } from "../options.ts";
import { packageLines } from "../packages-report.ts";
import type { Line } from "../terminal.ts";

const LONG_DESCRIPTION = /^(.{77}).{4,}/u;

export const run: Command = async ({ args: [reference], flags, common }) => {
  const options = { ...common, ...scopeOptions(flags), ...trustOptions(flags), ...registryOptions(flags) };
  const result = await inspect({ ...options, reference, plugin: flags.plugin });
  const { name, version = "", description, digest, contents, files, size, capabilities, tools } = result;
  const section = (title: string, lines: readonly string[]): Line[] =>
    lines.length > 0 ? ["", heading(title), ...lines] : [];
  const lines = [
    heading(`${name} ${version}`.trimEnd()),
    ...(description ? [`  ${description}`] : []),
    `  ${digest}`,
    `  ${describeContents(contents)}; ${count(files, "file")}, ${bytes(size)}`,
    ...signerLines(result),
    ...packageLines(result.packages),
    ...section("Attestations", result.attestations.flatMap(attestationLines)),
    ...section("Can run or reach", capabilityLines(capabilities, "  ")),
    ...undeclaredLines(result),
    ...section("Needs on PATH", table(Object.entries(tools), "  ")),
    ...section(
      "Needs these bundles too",
      result.requiredBundles.map((line) => `  ${line}`),
    ),
    ...section("Parts", partLines(result)),
    ...section("Built from", table(Object.values(result.origins).map(originRow), "  ")),
  ];
  return { result, lines };
};

function undeclaredLines({ capabilities }: InspectResult): string[] {
  const partsWith = (...kinds: string[]): string[] =>
    capabilities.flatMap(({ kind, part }) => (part && kinds.includes(kind) ? [part] : []));
  const silent = [...new Set(partsWith("hook", "server"))].filter((part) => !partsWith("access").includes(part));
  return silent.length > 0
    ? [`  No access is declared for ${silent.join(", ")}. Code that runs here then gets most files, and any host.`]
    : [];
}

function partLines({ parts, origins }: InspectResult): string[] {
  const rows = parts.map(({ id, origin, description = "" }) => {
    const from = origin === undefined ? "" : `(from ${origins[origin]?.from}) `;
    return [id, from + description.replace(/\s+/g, " ").replace(LONG_DESCRIPTION, "$1...")];
  });
  return table(rows, "  ");
}

function originRow({ name, version = "", from, commit, digest = "", license = "no licence stated" }: Origin): string[] {
  return [`${name} ${version}`, from, commit?.slice(0, 12) ?? shortDigest(digest), license];
}

function attestationLines({ kind, signer, verified, build }: InspectResult["attestations"][number]): string[] {
  const by = verified ? `signed by ${signer} (verified)` : `claims to be signed by ${signer} (not verified)`;
  const { repository, path, commit, clean, run } = build ?? {};
  const facts = [
    repository && `source ${repository}${path ? `, in ${path}` : ""}`,
    build &&
      (commit ? `commit ${commit}, ${clean ? "clean" : "dirty: it had uncommitted changes"}` : "names no commit"),
    run && `run ${run}`,
  ];
  return [`  ${kind}: ${by}`, ...facts.flatMap((fact) => (fact ? [`    ${fact}`] : []))];
}

function signerLines({ signer, claimedSigners }: InspectResult): Line[] {
  if (signer) return [{ text: `  signed by ${signer} (verified)`, style: "good" }];
  if (claimedSigners.length === 0) return [{ text: "  UNSIGNED", style: "warning" }];
  return claimedSigners.map(({ description, flags }) => ({
    text: `  claims to be signed by ${description}; to check that, add ${flags}`,
    style: "warning",
  }));
}
