/** A pinned hash, whichever way its ecosystem writes it. */
export interface PinnedHash {
  readonly algorithm: string;
  readonly hex: string;
}

const STRONGEST_FIRST = ["sha512", "sha384", "sha256", "sha1"];

/** Of npm's `integrity`, which may list several, the one that npm checks. */
export function hashOfIntegrity(integrity: string | undefined): PinnedHash | undefined {
  for (const algorithm of STRONGEST_FIRST) {
    const base64 = new RegExp(`(?:^|\\s)${algorithm}-([\\w+/=]+)`).exec(integrity ?? "")?.[1];
    if (base64) return { algorithm, hex: Buffer.from(base64, "base64").toString("hex") };
  }
  return undefined;
}

/** From `ALGORITHM:HEX`, as Python and OCI write it. */
export function parseHash(text: string): PinnedHash {
  const [algorithm = "", hex = ""] = text.split(":");
  return { algorithm, hex };
}

export function formatHash({ algorithm, hex }: PinnedHash): string {
  return `${algorithm}:${hex}`;
}
