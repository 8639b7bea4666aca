// Apart from its schema, since the library's published types may name no other package.

/** Why a version should no longer be used and, in `use`, the reference to take instead. */
export interface Deprecation {
  readonly message: string;
  readonly use?: string;
}
