// One line that starts the launcher in sh and in PowerShell, and says what a launcher that gave no answer means.
//
//   COMMAND `# <#` FOR-SH `#>; FOR-POWERSHELL #`
//
// To sh, each pair of backticks holds only a comment. To PowerShell, `<# #>` is the comment, and the launcher gets one
// more argument, which it ignores. So it does with all of this, where there is no shell.
import type { JsonObject } from "../../support/json.ts";
import { fillObject } from "../../support/template.ts";

export interface HookLine {
  /** Reads the same in every shell. */
  readonly command: string;
  /** For sh, when the command's program is not found. */
  readonly otherwise?: string;
  /** For sh: the files that `command` and `otherwise` start. An empty one ends with 0 and has given no answer. */
  readonly programs?: readonly string[];
  /** The entry serves every folder, but a launcher that gives no answer denies only where something is installed. */
  readonly onlyInProject?: boolean;
  /** Whether a launcher that gives no answer denies the action. */
  readonly guards: boolean;
  /** What the user is then told. It holds no quote, and nothing that a harness would expand. */
  readonly advice: string;
  /** The agent is told as well, since the harness gives it what this event's hooks print. */
  readonly tellsAgent?: boolean;
  /** A reply template with `{text}`, for a harness that does not show stderr. */
  readonly refusal?: JsonObject;
  /** The harness may use cmd.exe. */
  readonly cmd?: boolean;
}

// One harness runs no line that names a variable which is not in its environment.
const LAST_EXIT_CODE = "Get-Variable LASTEXITCODE -ValueOnly -ErrorAction Ignore";

const LEAVE_OUTSIDE_PROJECT =
  "until [ -f .skilloci/receipt.json ]; do [ . -ef .. ] && exit 0; cd -P .. || break; done; ";

export function hookLine(line: HookLine): string {
  const { command, otherwise, programs = [], onlyInProject, guards, advice, tellsAgent, refusal, cmd } = line;
  const [first = "", second = ""] = guards ? programs.map((program) => `&& [ -s ${program} ] `) : [];
  const denial = "[ $? = 2 ] && exit 2";
  const answered = otherwise
    ? `case $? in 2) exit 2;; 126|127) ${otherwise} ${second}&& exit; ${denial};; esac`
    : denial;
  const reply = guards && refusal && `echo '${JSON.stringify(fillObject(refusal, { text: advice }))}'`;
  const isHeard = tellsAgent && !guards;
  const exit = guards ? "exit 2" : "exit 0";
  const forSh = `${first}&& exit; ${answered}; ${onlyInProject ? LEAVE_OUTSIDE_PROJECT : ""}${reply || `echo '${advice}'${isHeard ? "" : " >&2"}`}; ${exit}`;
  const forPowerShell = `switch (${LAST_EXIT_CODE}) { 0 { exit 0 } 2 { exit 2 } }; ${reply || `Write-${isHeard ? "Output" : "Error"} '${advice}'`}; ${exit}`;
  // Only cmd.exe looks inside single quotes.
  const forCmd = cmd ? ` ' ${guards ? "|| exit 2" : "& exit"} & rem '` : "";
  return `${command}${forCmd} \`# <#\` ${forSh} \`#>; ${forPowerShell} #\``;
}

/** PowerShell takes a word that starts with a quote for a string, so only the signs that need it are quoted. */
export function programWord(path: string, platform: NodeJS.Platform): string {
  const windows = platform === "win32";
  return (windows ? path.replaceAll("\\", "/") : path).replace(/['‘-‛]+|[^\p{L}\p{N}_./:'‘-‛-]+/gu, (signs) =>
    /['‘-‛]/.test(signs) || (windows && !/[$`]/.test(signs)) ? `"${signs}"` : `'${signs}'`,
  );
}
