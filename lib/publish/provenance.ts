import * as v from "valibot";
import type { BundleIndex } from "../bundle/model.ts";
import type { Environment } from "../context.ts";
import { hexOf } from "../support/digest.ts";
import { publicUrl } from "../support/public-url.ts";
import type { GitState } from "./git-state.ts";

const BUILD_TYPE = "urn:skilloci:build:push:v1";
/** GitLab, Buildkite, CircleCI and Jenkins. */
const RUN_VARIABLES = ["CI_JOB_URL", "BUILDKITE_BUILD_URL", "CIRCLE_BUILD_URL", "BUILD_URL"];

/** What provenance says of a build. Each field is absent where the build could not tell. */
export interface Build extends Partial<GitState> {
  /** The address of the CI run. */
  readonly run?: string;
}

const text = v.optional(v.string());
const provenanceSchema = v.object({
  buildDefinition: v.object({
    buildType: v.literal(BUILD_TYPE),
    externalParameters: v.object({
      source: v.optional(v.object({ repository: text, path: text, commit: text, clean: v.boolean() })),
    }),
  }),
  runDetails: v.object({ metadata: v.optional(v.object({ invocationId: text })) }),
});

/** https://slsa.dev/spec/v1.1/provenance */
export function provenanceOf(
  bundle: BundleIndex,
  source: GitState | undefined,
  plugin: string | undefined,
  env: Environment,
): object {
  const { builder, run } = ciOf(env);
  const own = source?.commit && {
    name: "source",
    uri: source.repository && `git+${source.repository.replace(/^git\+/, "")}`,
    digest: { gitCommit: source.commit },
    annotations: { clean: source.clean },
  };
  const origins = Object.values(bundle.origins ?? {}).map(({ name, from, commit, digest }) => ({
    name,
    uri: from,
    digest: { gitCommit: commit, sha256: digest && hexOf(digest) },
  }));
  return {
    buildDefinition: {
      buildType: BUILD_TYPE,
      externalParameters: { source, plugin },
      resolvedDependencies: [...(own ? [own] : []), ...origins],
    },
    runDetails: { builder: { id: builder }, metadata: run ? { invocationId: run } : undefined },
  };
}

/** Empty for another tool's provenance, whose parameters are its own. */
export function buildIn(predicate: object): Build {
  const { success, output } = v.safeParse(provenanceSchema, predicate);
  if (!success) return {};
  return { ...output.buildDefinition.externalParameters.source, run: output.runDetails.metadata?.invocationId };
}

function ciOf(env: Environment): { builder: string; run?: string } {
  if (env.GITHUB_RUN_ID) {
    const server = publicUrl(env.GITHUB_SERVER_URL ?? "https://github.com")?.replace(/\/$/, "");
    const run = `${server}/${env.GITHUB_REPOSITORY}/actions/runs/${env.GITHUB_RUN_ID}/attempts/${env.GITHUB_RUN_ATTEMPT ?? 1}`;
    return { builder: `${server}/${env.GITHUB_WORKFLOW_REF ?? env.GITHUB_REPOSITORY}`, run };
  }
  const [run] = RUN_VARIABLES.flatMap((name) => publicUrl(env[name] ?? "") ?? []);
  return { builder: run ? new URL("/", run).href : "urn:skilloci:builder:local", run };
}
