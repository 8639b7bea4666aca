/** Lower-case hex. */
export function sha256(data: Uint8Array | string): string {
  // Loaded at first use, since most hook calls hash nothing.
  return process.getBuiltinModule("node:crypto").hash("sha256", data);
}

/** `sha256:<hex>`, as OCI writes it. */
export function digestOf(data: Uint8Array | string): string {
  return `sha256:${sha256(data)}`;
}

export function hexOf(digest: string): string {
  return digest.slice(digest.indexOf(":") + 1);
}

export const DIGEST_PATTERN = /^sha256:[a-f0-9]{64}$/;
