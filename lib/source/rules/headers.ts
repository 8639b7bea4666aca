import { posix } from "node:path";
import type { Skill } from "../../bundle/model.ts";
import { pathInSkill, SPECIFIED_NAME } from "../../bundle/paths.ts";
import { textOf } from "../../support/files.ts";
import { asText, isRecord } from "../../support/values.ts";
import { type Finding, finding, type LintRule, lineAt } from "../findings.ts";
import type { Source } from "../read.ts";

const SPECIFIED_KEYS = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];
const MAX_LENGTHS = { description: 1024, compatibility: 500 };

type HeaderProblem = [rule: LintRule, key: string, message: string];

/** Frontmatter against the Agent Skills specification. */
export function checkHeaders({ bundle, headers }: Source): Finding[] {
  const ofSkills = bundle.components.skills.flatMap((skill) => {
    const file = pathInSkill(skill, "SKILL.md");
    return departuresOf(skill, headers.get(file) ?? {}).map(([rule, key, message]) => {
      const text = textOf(bundle.read(file));
      return finding(rule, file, message, lineAt(text, text.indexOf(`\n${key}:`) + 1));
    });
  });
  const ofAgents = bundle.components.agents
    .filter(({ path }) => !asText(headers.get(path)?.description))
    .map(({ path }) => finding("specification", path, "a subagent with no description is never chosen", 1));
  return [...ofSkills, ...ofAgents];
}

function departuresOf({ name, path }: Skill, header: Readonly<Record<string, unknown>>): HeaderProblem[] {
  const departures: HeaderProblem[] = [];
  const depart = (key: string, message: string): number => departures.push(["specification", key, message]);
  if (!SPECIFIED_NAME.test(name)) depart("name", `the name ${name} is not up to 64 of a-z, 0-9 and single hyphens`);
  else if (path !== "." && posix.basename(path) !== name) {
    depart("name", `the name differs from the folder's; it installs as ${name}`);
  }
  for (const [key, limit] of Object.entries(MAX_LENGTHS)) {
    const length = [...(asText(header[key]) ?? "")].length;
    if (length > limit) depart(key, `the ${key} has ${length} characters, and the limit is ${limit}`);
  }
  for (const key of ["license", "compatibility"]) {
    if (typeof (header[key] ?? "") !== "string") depart(key, `the ${key} is not text`);
  }
  const metadata = header.metadata ?? {};
  if (!isRecord(metadata) || Object.values(metadata).some((value) => typeof value !== "string")) {
    depart("metadata", "metadata holds more than names and text");
  }
  const vendor = Object.keys(header).filter((key) => !SPECIFIED_KEYS.includes(key));
  if (vendor[0]) departures.push(["vendor-frontmatter", vendor[0], `uses ${vendor.join(", ")}`]);
  return departures;
}
