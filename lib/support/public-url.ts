/**
 * An address fit to publish: without the login, query or fragment, any of which may hold a secret.
 * Undefined for a local path, and for text in which a secret cannot be told from the rest.
 */
export function publicUrl(text: string): string | undefined {
  const [, host, path] = /^(?:[^/@]+@)?([\w.-]{2,}):\/?([^/:].*)$/.exec(text) ?? [];
  // git also takes scp's `user@host:path`.
  const spelled =
    host && !text.includes("://") ? `ssh://${host}/${path}` : text.replace(/^(git\+ssh:\/\/[^/:]+):(?!\d+\/)/, "$1/");
  const bare = spelled.replace(/^([a-z+]+:\/\/)[^/]*@/i, "$1");
  if (/\?.*@/.test(text)) return undefined;
  if (bare.includes("@") && !/^[^@?#]*\/@[^@]*$/.test(bare)) return undefined;
  const url = URL.canParse(bare) ? new URL(bare) : undefined;
  if (!url?.host || !/^(git\+)?(https?|ssh|git):$/.test(url.protocol)) return undefined;
  const address = `${url.protocol}//${url.host}${url.pathname}`;
  return /^([\w.~:/@!$&'()*+,;=-]|%[\da-f]{2})+$/i.test(address) ? address : undefined;
}
