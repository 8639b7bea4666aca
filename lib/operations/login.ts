import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { storeCredential } from "../oci/credentials/store.ts";
import { hostSettings, type RegistryOptions } from "../oci/open.ts";
import { parseHost } from "../oci/reference.ts";
import { checkLogin } from "../oci/registry/login.ts";
import { loadSettings } from "../oci/settings.ts";
import { withSession } from "../session.ts";

export interface LoginOptions extends CommonOptions, RegistryOptions {
  /** A host, such as `ghcr.io`. */
  readonly registry: string;
  readonly username: string;
  /** A password or an access token. */
  readonly password: string;
}

export interface LoginResult {
  readonly registry: string;
  readonly username: string;
  /** The credential helper's name, or the file's path. */
  readonly storedIn: string;
}

/** Checks a login with the registry, then stores it where Docker does. */
export function login(options: LoginOptions): Promise<LoginResult> {
  return withSession(options, async ({ context }) => {
    const registry = parseHost(options.registry);
    const { username, password } = options;
    if (!username || username.includes(":") || !password) {
      throw new SkillociError("invalid-input", "A login needs a user name without a colon, and a password", {
        hint: `Run \`skilloci login ${registry} --username NAME --password-stdin\` with the password or token on stdin.`,
      });
    }
    const credential = { source: "this login", username, password };
    await checkLogin(registry, context, {
      ...hostSettings(registry, context, options, await loadSettings(context)),
      credential,
    });
    const { place, encrypted } = await storeCredential(registry, credential, context);
    if (!encrypted)
      context.warn(`The password is stored unencrypted in ${place}. A Docker credential helper avoids that.`);
    return { registry, username, storedIn: place };
  });
}
