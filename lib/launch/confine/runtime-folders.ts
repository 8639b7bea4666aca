import { basename, dirname } from "node:path";
import type { Context } from "../../context.ts";
import type { ConfinedPart } from "./part.ts";
import { below, isUnder, real } from "./paths.ts";
import { configFolder, pathsIn } from "./places.ts";

const SYSTEM =
  "usr bin sbin lib lib32 lib64 etc opt nix snap sys dev run/systemd/resolve run/current-system home/linuxbrew";
const IN_HOME =
  ".gitconfig .local/lib .local/share/uv/python .local/share/uv/tools .local/share/mise .local/share/fnm .rustup";
const CERTIFICATES = "SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE";

export const DEVICES = below("/dev", "null zero full tty shm");

/** What a part that declares may read in order to run at all: the system, and the programs on PATH with their libraries. */
export function runtimeFolders({ project }: ConfinedPart, program: string, context: Context): string[] {
  const home = real(context.home);
  const isPersonal = (folder: string): boolean =>
    [home, `${home}/.local/share`, real(project)].some((one) => isUnder(one, folder));
  const installs = [...pathsIn("PATH", context).map(real), dirname(real(program))].flatMap((folder) =>
    [folder, ...(/^(s?bin|\.bin|shims)$/.test(basename(folder)) ? [dirname(folder)] : [])].filter(
      (one) => !isPersonal(one),
    ),
  );
  return [
    ...below("/", SYSTEM),
    ...below(home, IN_HOME),
    ...below(configFolder(context), "git/config git/ignore git/attributes"),
    ...pathsIn(CERTIFICATES, context),
    ...installs,
  ].map(real);
}
