import compare from "semver/functions/compare.js";
import { versionOfTag } from "../oci/versions.ts";

export function isOlder(version: string | undefined, than: string | undefined): boolean {
  const [a, b] = [versionOfTag(version ?? ""), versionOfTag(than ?? "")];
  return a !== undefined && b !== undefined && compare(a, b) < 0;
}
