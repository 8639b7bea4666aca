// What no part gets by default: credentials, and the places from which code runs later.
import { basename, dirname, isAbsolute, resolve } from "node:path";
import type { Context } from "../../context.ts";
import type { WorkingTree } from "../../git/worktree.ts";
import { below, real, textOf } from "./paths.ts";

const CREDENTIALS = `.ssh .gnupg .aws .azure .kube .docker .oci .netrc .git-credentials .pypirc .pgpass .my.cnf .s3cfg .boto
  .vault-token .password-store .terraformrc .terraform.d/credentials.tfrc.json .cargo/credentials .cargo/credentials.toml
  .gem/credentials .m2/settings.xml .gradle/gradle.properties .databrickscfg .cache/huggingface/token .pki .mozilla
  .local/share/keyrings .local/share/kwalletd .local/share/uv/credentials .bash_history .zsh_history`;
const CREDENTIALS_IN_CONFIG = `gh/hosts.yml hub glab-cli gcloud git/credentials containers/auth.json helm/registry op sops
  rclone doctl github-copilot google-chrome chromium BraveSoftware microsoft-edge`;
const NAMING_CREDENTIALS = `SKILLOCI_KEY KUBECONFIG GOOGLE_APPLICATION_CREDENTIALS AWS_SHARED_CREDENTIALS_FILE GNUPGHOME
  AWS_WEB_IDENTITY_TOKEN_FILE DOCKER_CONFIG REGISTRY_AUTH_FILE GH_CONFIG_DIR NETRC`;

const START_UP = `.profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .bashrc.d .zshenv .zprofile .zshrc
  .zlogin .zlogout .oh-my-zsh .cshrc .tcshrc .kshrc .xprofile .xsessionrc .pam_environment .gitconfig .npmrc .yarnrc.yml
  .vimrc .vim .tmux.conf .local/bin .local/lib .cargo/env .cargo/config.toml .nvm/nvm.sh`;
const START_UP_IN_CONFIG = "git fish nvim systemd autostart environment.d direnv pip uv gh/config.yml";
const NAMING_START_UP = "BASH_ENV ENV GIT_CONFIG_GLOBAL GIT_TEMPLATE_DIR";
/** These matter where the user is root, as in most containers. */
const SYSTEM = "/etc /usr /var/spool/cron";

/** In other repositories than the session's, which are known only by a pattern. */
export const GIT_RUNS = /\/\.git\/(modules\/.+\/)?(hooks\/(?!.*\.sample$)|config$)/;

export function configFolder({ env, home }: Context): string {
  return env.XDG_CONFIG_HOME || `${home}/.config`;
}

export function credentials(context: Context): string[] {
  const { home, env } = context;
  // Without a login, npm's settings only name the company's mirror.
  const npm = [
    `${home}/.npmrc`,
    `${home}/.yarnrc.yml`,
    ...pathsIn("NPM_CONFIG_USERCONFIG npm_config_userconfig", context),
  ];
  return [
    ...below(home, CREDENTIALS),
    ...below(configFolder(context), CREDENTIALS_IN_CONFIG),
    ...pathsIn(NAMING_CREDENTIALS, context),
    ...(env.XDG_RUNTIME_DIR ? below(env.XDG_RUNTIME_DIR, "containers/auth.json") : []),
    ...npm.filter((file) => /_auth|_password|npmAuth|:\/\/[^/\s]*@/.test(textOf(file))),
    "/run/secrets",
  ];
}

/** Shell start-up files and the like. */
export function startUpFiles(context: Context): string[] {
  const { home, env } = context;
  return [
    ...below(home, START_UP),
    ...below(configFolder(context), START_UP_IN_CONFIG),
    ...(env.ZDOTDIR ? below(env.ZDOTDIR, ".zshenv .zprofile .zshrc .zlogin") : []),
    ...pathsIn(NAMING_START_UP, context),
    ...SYSTEM.split(" "),
  ];
}

/** The folders on PATH, and the packages that `npm install --global` links them to. */
export function programFolders(context: Context): string[] {
  return pathsIn("PATH", context).flatMap((folder) =>
    basename(folder) === "bin" ? [folder, resolve(folder, "../lib/node_modules")] : [folder],
  );
}

export function projectStartUpFiles(project: string): string[] {
  return below(project, ".git/hooks .git/config .envrc .husky .githooks .vscode/tasks.json .vscode/settings.json");
}

export function gitStartUpFiles({ top, gitFolder, commonFolder }: WorkingTree, { home }: Context): string[] {
  const hooksPaths = [`${commonFolder}/config`, `${home}/.gitconfig`].flatMap((file) =>
    [...textOf(file).matchAll(/^\s*hookspath\s*=\s*"?([^"\r\n]+)/gim)].map(([, path = ""]) =>
      resolve(
        top,
        path.trim().replace(/^~(?=\/)/, () => home),
      ),
    ),
  );
  return [
    ...below(commonFolder, "hooks config"),
    // These lead git to another folder's hooks and config.
    ...below(gitFolder, "commondir config.worktree"),
    ...(gitFolder === real(`${top}/.git`) ? [] : [`${top}/.git`]),
    ...hooksPaths.filter((path) => path !== "/dev/null"),
  ];
}

/** The absolute paths that these variables hold. */
export function pathsIn(variables: string, { env }: Context): string[] {
  const paths = variables.split(/\s+/).flatMap((name) => env[name]?.split(":") ?? []);
  return paths.filter((path) => isAbsolute(path) && dirname(path) !== "/dev").map((path) => resolve(path));
}
