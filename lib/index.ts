export type { Access } from "./bundle/access.ts";
export type { CommonOptions, ProgressEvent } from "./context.ts";
export { type ErrorCode, SkillociError } from "./errors.ts";
export type { ConfinementLevel } from "./launch/confine/level.ts";
export { type AllowOptions, type AllowResult, allow, type Grant } from "./operations/allow.ts";
export { type BuildIndexOptions, type BuildIndexResult, buildIndex } from "./operations/build-index.ts";
export { type CacheOptions, type CacheResult, cache } from "./operations/cache.ts";
export { type ConfigOptions, type ConfigResult, config } from "./operations/config.ts";
export { type CopyOptions, type CopyResult, copy } from "./operations/copy.ts";
export { type DeprecateOptions, type DeprecateResult, deprecate } from "./operations/deprecate.ts";
export { type DiffOptions, type DiffResult, diff } from "./operations/diff.ts";
export { type DisableOptions, type DisableResult, disable } from "./operations/disable.ts";
export { type DoctorOptions, type DoctorResult, doctor } from "./operations/doctor.ts";
export { type EnableOptions, type EnableResult, enable } from "./operations/enable.ts";
export { type EnforceOptions, type EnforceResult, enforce } from "./operations/enforce.ts";
export { type FollowOptions, type FollowResult, follow } from "./operations/follow.ts";
export { type GenerateOptions, type GenerateResult, generate } from "./operations/generate.ts";
export { type HarnessesOptions, type HarnessesResult, harnesses } from "./operations/harnesses.ts";
export { type ImportOptions, type ImportResult, importInstalls } from "./operations/import-installs.ts";
export { type ImportSourceOptions, type ImportSourceResult, importSource } from "./operations/import-source.ts";
export { type InitOptions, type InitResult, init } from "./operations/init.ts";
export { type InspectOptions, type InspectResult, inspect } from "./operations/inspect.ts";
export { type KeygenOptions, type KeygenResult, keygen } from "./operations/keygen.ts";
export { type LinkOptions, type LinkResult, link } from "./operations/link.ts";
export { type LintOptions, type LintResult, lint } from "./operations/lint.ts";
export { type ListEditsOptions, type ListEditsResult, listEdits } from "./operations/list-edits.ts";
export { type LoginOptions, type LoginResult, login } from "./operations/login.ts";
export { type LogoutOptions, type LogoutResult, logout } from "./operations/logout.ts";
export { type OutdatedOptions, type OutdatedResult, outdated } from "./operations/outdated.ts";
export { type PackOptions, type PackResult, pack } from "./operations/pack.ts";
export { type PatchOptions, type PatchResult, patch } from "./operations/patch.ts";
export { type PinOptions, type PinResult, pin } from "./operations/pin.ts";
export { type PolicyExportOptions, type PolicyExportResult, policyExport } from "./operations/policy-export.ts";
export { type PolicyPushOptions, type PolicyPushResult, policyPush } from "./operations/policy-push.ts";
export { type PullOptions, type PullResult, pull } from "./operations/pull.ts";
export { type PullPluginOptions, type PullPluginResult, pullPlugin } from "./operations/pull-plugin.ts";
export { type PushOptions, type PushResult, push } from "./operations/push.ts";
export { type PushCatalogOptions, type PushCatalogResult, pushCatalog } from "./operations/push-catalog.ts";
export { type RemoveOptions, type RemoveResult, remove } from "./operations/remove.ts";
export { type RemoveAllOptions, type RemoveAllResult, removeAll } from "./operations/remove-all.ts";
export {
  type RemoveEverywhereOptions,
  type RemoveEverywhereResult,
  removeEverywhere,
} from "./operations/remove-everywhere.ts";
export { type RemoveHarnessOptions, type RemoveHarnessResult, removeHarness } from "./operations/remove-harness.ts";
export { type SbomOptions, type SbomResult, sbom } from "./operations/sbom.ts";
export { type SearchOptions, type SearchResult, search } from "./operations/search.ts";
export { type SignOptions, type SignResult, sign } from "./operations/sign.ts";
export { type StatusOptions, type StatusResult, status } from "./operations/status.ts";
export { type TrustChangeOptions, type TrustChangeResult, trust } from "./operations/trust.ts";
export { type UpdateOptions, type UpdateResult, update } from "./operations/update.ts";
export { type VerifyOptions, type VerifyResult, verify } from "./operations/verify.ts";
export { type VersionsOptions, type VersionsResult, versions } from "./operations/versions.ts";
export {
  type WriteCatalogSiteOptions,
  type WriteCatalogSiteResult,
  writeCatalogSite,
} from "./operations/write-catalog-site.ts";
