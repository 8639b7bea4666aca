// One line that starts the launcher in sh and in PowerShell, and says what a launcher that gave no answer means.
//
//   COMMAND `# <#` FOR-SH #>; FOR-POWERSHELL
//
// To sh, the backticks hold an empty command and `#>` starts a comment. To PowerShell, `<# #>` is the comment, and the
// launcher gets one more argument, which it ignores. So it does with all of this, where there is no shell.
// Installed entries are compared with these bytes: a change needs a new adapter version.

export interface Line {
  /** Reads the same in every shell. */
  readonly command: string;
  /** For sh, when the command's program is not found. */
  readonly otherwise?: string;
  /** Whether a launcher that gives no answer denies the action. */
  readonly guards: boolean;
  /** What the user is then told. It holds no quote, and nothing that a harness would expand. */
  readonly advice: string;
  /** The harness may use cmd.exe. */
  readonly cmd?: boolean;
}

export function hookLine({ command, otherwise, guards, advice, cmd }: Line): string {
  const failure = guards ? 2 : 0;
  const denial = "[ $? = 2 ] && exit 2";
  const answered = otherwise ? `case $? in 2) exit 2;; 127) ${otherwise} && exit; ${denial};; esac` : denial;
  const forSh = `&& exit; ${answered}; echo '${advice}' >&2; exit ${failure}`;
  const forPowerShell = `if ($LASTEXITCODE -in 0,2) { exit $LASTEXITCODE }; Write-Error '${advice}'; exit ${failure}`;
  // Only cmd.exe looks inside single quotes.
  const forCmd = cmd ? ` ' ${guards ? "|| exit 2" : "& exit"} & rem '` : "";
  return `${command}${forCmd} \`# <#\` ${forSh} #>; ${forPowerShell}`;
}

/** PowerShell takes a word that starts with a quote for a string, so only the signs that need it are quoted. */
export function programWord(path: string, platform: NodeJS.Platform): string {
  const windows = platform === "win32";
  return (windows ? path.replaceAll("\\", "/") : path).replace(/['‘-‛]+|[^\p{L}\p{N}_./:'‘-‛-]+/gu, (signs) =>
    /['‘-‛]/.test(signs) || (windows && !/[$`]/.test(signs)) ? `"${signs}"` : `'${signs}'`,
  );
}
