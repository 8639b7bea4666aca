import type { NpmPackage } from "../../../bundle/pins.ts";

/** A locked package, or a folder of the source. `.` is the lockfile's own. */
export type Dependent = { readonly key: string } | { readonly workspace: string };

/** What a package manager's lockfile says, whatever its format. */
export interface PackageLock {
  /** With npm's fields, and always a name. */
  readonly packages: ReadonlyMap<string, NpmPackage>;
  readonly workspaces: readonly string[];
  /** Each key is the folder that the package manager chose for the package. */
  readonly hasFolders?: true;
  find(from: Dependent, name: string, range: string): Dependent | undefined;
}
