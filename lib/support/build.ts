declare global {
  var SKILLOCI_BUILD: string | undefined;
}

/** A hash of this client's source and libraries. What one build worked out and kept, no other build reuses. */
export const BUILD_ID = globalThis.SKILLOCI_BUILD ?? "source";
