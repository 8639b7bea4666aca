import { COMMANDS, type CommandSpec, flagsOf } from "./catalog.ts";
import { FLAGS, type Flag, type FlagName } from "./flags.ts";
import { table } from "./format.ts";

const MAIN_COMMANDS = [
  ["skilloci pull [REF]", "Install a bundle, or all that the lockfile names"],
  ["skilloci verify", "Check that what is installed is what was signed"],
  ["skilloci push REF [DIR]", "Sign and publish a bundle"],
];

export function overview(): string[] {
  const commands = [...COMMANDS];
  const rows = table(
    commands.map(([name, spec]) => [name, spec.summary]),
    "  ",
  );
  const groups = commands.flatMap(([, { group }], index) => [
    ...(group === commands[index - 1]?.[1].group ? [] : ["", group]),
    rows[index] ?? "",
  ]);
  return [
    "skilloci ships skills, hooks and MCP servers for coding agents as signed OCI artifacts.",
    "",
    "Usage: skilloci COMMAND [options]",
    "",
    "Start with these",
    ...table(MAIN_COMMANDS, "  "),
    ...groups,
    "",
    "REF is host/repo:tag, host/repo@sha256:..., host/repo:^1.2, host/repo, oci:DIR:tag or oci-archive:FILE.tar.",
    "To install from git, it is owner/repo or a git+https:// URL. `add` and `install` mean `pull`; `list` means `status`.",
    "Run `skilloci COMMAND --help` for a command's arguments and options.",
  ];
}

export function commandHelp(name: string, spec: CommandSpec): string[] {
  const rows = flagsOf(spec).map((flag) => [spelling(flag), FLAGS[flag].help]);
  return [`${spec.summary}.`, "", `Usage: ${usage(name, spec)} [options]`, "", ...table(rows, "  ")];
}

export function usage(name: string, spec: CommandSpec): string {
  return `skilloci ${name} ${spec.args}`.trimEnd();
}

export function spelling(name: FlagName): string {
  const flag: Flag = FLAGS[name];
  return `--${name}${flag.short ? `, -${flag.short}` : ""}${flag.value ? ` ${flag.value}` : ""}`;
}
