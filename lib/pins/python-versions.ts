import * as v from "valibot";
import { parseJson } from "../support/validate.ts";
import { runTool, type ToolJob } from "./tool.ts";

const listSchema = v.array(v.object({ version_parts: v.object({ major: v.number(), minor: v.number() }) }));

/** Each version of Python that uv knows and that fits a `--python` request, as `3.12`, oldest first. */
export async function pythonVersions(request: string, job: ToolJob): Promise<string[]> {
  // Its built-in list, because asking each interpreter on PATH is slow. Nothing is downloaded.
  const { stdout } = await runTool(
    "uv",
    ["python", "list", "--only-downloads", "--output-format=json", "--", request],
    job,
  );
  const found = parseJson(listSchema, Buffer.from(stdout), { what: "uv's list of Pythons", code: "program-failed" });
  const minors = found.flatMap(({ version_parts: { major, minor } }) => (major === 3 ? [minor] : []));
  const versions = [...new Set(minors)].sort((a, b) => a - b).map((minor) => `3.${minor}`);
  return versions.length > 0 ? versions : (/3\.\d+/.exec(request)?.slice(0, 1) ?? []);
}
