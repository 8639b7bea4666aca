const MIB = 1024 * 1024;

/** Enforced when reading a source and when reading an artifact. */
export const LIMITS = {
  skills: 10_000,
  files: 200_000,
  fileBytes: 1024 * MIB,
  totalBytes: 4096 * MIB,
  pathBytes: 1024,
  configBytes: 64 * MIB,
  /** A file that is parsed whole: SKILL.md, a command, a manifest. */
  textBytes: 16 * MIB,
  /** A patch, and a file that one changes. */
  patchBytes: MIB,
  contentLayers: 32,
} as const;
