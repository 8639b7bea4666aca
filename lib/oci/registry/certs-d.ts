import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../context.ts";
import { hasCode, SkillociError } from "../../errors.ts";

/** Paths of PEM files. */
export interface Certificates {
  readonly authorities: readonly string[];
  readonly client?: { readonly cert: string; readonly key: string };
}

/**
 * What Docker's and podman's `certs.d` folders hold for a host, with its port. The user's client certificate outranks
 * the machine's. https://docs.docker.com/engine/security/certificates/
 */
export function certificatesFor(host: string, context: Context): Certificates {
  // A folder's name cannot hold a colon on Windows.
  const name = context.platform === "win32" ? host.replaceAll(":", "") : host;
  const files = parentsOf(context).flatMap((parent) => filesIn(join(parent, "certs.d", name)));
  const authorities = files.filter((file) => file.endsWith(".crt"));
  const half = files.find((file) => file.endsWith(".cert")) ?? files.find((file) => file.endsWith(".key"));
  if (half === undefined) return { authorities };
  const stem = half.replace(/\.\w+$/, "");
  const client = { cert: `${stem}.cert`, key: `${stem}.key` };
  const absent = Object.values(client).find((file) => !files.includes(file));
  if (!absent) return { authorities, client };
  throw new SkillociError("invalid-input", `${half} has no ${absent} beside it`, {
    hint: "A client certificate is NAME.cert with NAME.key. A certificate authority is NAME.crt.",
  });
}

function parentsOf({ env, home, platform }: Context): string[] {
  const config = env.XDG_CONFIG_HOME || join(home, ".config");
  const machine =
    platform === "win32" ? [join(env.ProgramData || "C:\\ProgramData", "docker")] : ["/etc/docker", "/etc/containers"];
  return [env.DOCKER_CONFIG || join(home, ".docker"), join(config, "docker"), join(config, "containers"), ...machine];
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
      .sort()
      .map((name) => join(folder, name));
  } catch (error) {
    // Docker's own folder is often for root alone.
    if (hasCode(error, "ENOENT", "ENOTDIR", "EACCES")) return [];
    throw error;
  }
}
