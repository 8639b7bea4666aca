import { SkillociError } from "../lib/errors.ts";

/** Where a source could not be reached, the error carries the result for the other bundles. */
export async function evenIfPartial<Result>(
  work: Promise<Result>,
): Promise<{ result: Result; failure?: SkillociError }> {
  try {
    return { result: await work };
  } catch (error) {
    if (error instanceof SkillociError && "result" in error) return { result: error.result as Result, failure: error };
    throw error;
  }
}
