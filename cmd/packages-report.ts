import type { AttachedPackages } from "../lib/pins/carry/attachment.ts";
import type { PackagesOptions } from "../lib/publish/packages.ts";
import type { Flags } from "./flags.ts";
import { bytes, count } from "./format.ts";

export function packagesOptions(flags: Flags): PackagesOptions {
  return { withPackages: flags["with-packages"], platforms: flags.platform };
}

export function packageLines(packages: readonly AttachedPackages[] = []): string[] {
  return packages.map(
    ({ platform, files, size }) => `  packages for ${platform}: ${count(files, "file")}, ${bytes(size)}`,
  );
}
