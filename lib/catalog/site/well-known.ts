import type { Bundle, Skill } from "../../bundle/model.ts";
import { filesUnder, pathInSkill, SPECIFIED_NAME } from "../../bundle/paths.ts";
import { writeLayer } from "../../bundle/write-layer.ts";
import type { Context } from "../../context.ts";
import { compareText, formatJson } from "../../support/json.ts";
import type { Release } from "../release.ts";
import type { SiteFiles } from "./files.ts";

interface WellKnownSkill {
  readonly name: string;
  readonly description: string;
  readonly type: "archive";
  /** Relative to the index, so that the site can be served under any path. */
  readonly url: string;
  readonly digest: string;
}

const FOLDER = ".well-known/agent-skills";
const SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

/** The skills as other installers look for them: https://github.com/cloudflare/agent-skills-discovery-rfc */
export class WellKnownIndex {
  readonly #files: SiteFiles;
  readonly #entries: WellKnownSkill[] = [];
  /** By skill name. The index has one namespace, so the first repository that has a name keeps it. */
  readonly #served = new Map<string, { readonly repository: string; readonly description: string }>();

  constructor(releases: readonly Release[], files: SiteFiles, context: Context) {
    this.#files = files;
    for (const { repository, parts } of releases) {
      for (const { name, description } of parts.filter(({ kind }) => kind === "skill")) {
        const leaveOut = (why: string): void => context.warn(`${FOLDER} leaves out ${name} of ${repository}: ${why}`);
        const holder = this.#served.get(name)?.repository;
        if (holder) leaveOut(`${holder} has a skill of that name`);
        else if (!SPECIFIED_NAME.test(name)) leaveOut("a name there is at most 64 of a-z, 0-9 and single hyphens");
        else if (!description) leaveOut("it has no description");
        else this.#served.set(name, { repository, description });
      }
    }
  }

  async add({ repository }: Release, bundle: Bundle): Promise<void> {
    for (const skill of bundle.components.skills) {
      const { name } = skill;
      const served = this.#served.get(name);
      if (served?.repository !== repository) continue;
      const url = `${name}.tar.gz`;
      const digest = await this.#archive(`${FOLDER}/${url}`, skill, bundle);
      this.#entries.push({ name, description: served.description, type: "archive", url, digest });
    }
  }

  /** Gives the number of skills. */
  finish(): number {
    const skills = this.#entries.toSorted((a, b) => compareText(a.name, b.name));
    this.#files.add(`${FOLDER}/index.json`, formatJson({ $schema: SCHEMA, skills }));
    // Without it, GitHub Pages does not serve a folder whose name starts with a dot.
    this.#files.add(".nojekyll", "");
    return skills.length;
  }

  async #archive(path: string, skill: Skill, bundle: Bundle): Promise<string> {
    const folder = pathInSkill(skill, "");
    const entries = filesUnder(bundle.files, skill.path).map((file) => ({
      ...file,
      path: file.path.slice(folder.length),
    }));
    const { digest } = await writeLayer(this.#files.stagedAt(path), entries, (inner) => [bundle.read(folder + inner)]);
    this.#files.addStaged(path, digest);
    return digest;
  }
}
