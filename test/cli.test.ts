import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { COMMANDS } from "../cmd/catalog.ts";
import { newUser } from "./support/cli.ts";
import { skillFiles } from "./support/kit.ts";
import { execute, missing } from "./support/programs.ts";
import { scratch } from "./support/scratch.ts";

const root = resolve(import.meta.dirname, "..");
const user = newUser();

describe("the frame", () => {
  it("has a file for each command, and lists each in the help", async () => {
    const files = readdirSync(resolve(root, "cmd/commands")).filter((file) => !file.endsWith(".test.ts"));
    expect(files.sort()).toEqual(Array.from(COMMANDS.keys(), (name) => `${name}.ts`).sort());
    const { code, stdout } = await user.run([]);
    expect(code).toBe(0);
    for (const name of COMMANDS.keys()) expect(stdout).toContain(`\n  ${name} `);
  });

  it("gives a command's help without its arguments, in either spelling", async () => {
    const help = await user.run(["push", "-h"]);
    expect(help).toMatchObject({ code: 0, stdout: expect.stringContaining("Usage: skilloci push REF [DIR]") });
    expect(await user.run(["help", "push"])).toEqual(help);
  });

  it("takes `add` and `install` for `pull`, and `list` for `status`", async () => {
    const reference = `oci:${scratch()}:1.0.0`;
    await user.ok(["push", reference, scratch(skillFiles("kit", ["a"])), "--unsigned"]);
    for (const name of ["add", "install"]) {
      const colleague = newUser();
      await colleague.ok([name, reference, "--allow-unsigned", "--harness", "codex"]);
      expect(await colleague.ok(["list"])).toMatchObject({ bundles: [{ name: "kit", state: "installed" }] });
    }
  });

  it.each([
    ["pul", "pull"],
    ["verfiy", "verify"],
    ["instal", "pull"],
    ["uninstall", "remove"],
    ["frobnicate", undefined],
  ])("answers %s with the suggestion %s", async (typed, meant) => {
    const { error } = await user.json([typed]);
    expect(/Did you mean `skilloci (\w+)`/.exec(error.hint)?.[1]).toBe(meant);
  });

  it("prints the package's version", async () => {
    const { version } = JSON.parse(readFileSync(resolve(root, "package.json"), "utf8"));
    expect((await user.run(["--version"])).stdout).toBe(`${version}\n`);
    expect(await user.json(["--version"])).toEqual({ ok: true, version, exit: 0 });
  });

  it.each([
    [["pul"], 2, "invalid-input", '"pul"'],
    [["constructor"], 2, "invalid-input", '"constructor"'],
    [["pull", "--harnes", "codex"], 2, "invalid-input", "--harnes"],
    [["pull", "--key", ""], 2, "invalid-input", "--key"],
    [["remove"], 2, "invalid-input", "NAME is missing"],
    [["pull", "oci:absent:1.0.0", "--allow-unsigned", "--harness", "codex"], 6, "registry-not-found", "absent"],
  ])("reports %j as one JSON document, or else on stderr", async (args, exit, code, words) => {
    const error = {
      code,
      message: expect.stringContaining(words),
      hint: expect.any(String),
      details: expect.any(Array),
    };
    expect(await user.json(args)).toEqual({ ok: false, error, exit });
    expect(await user.run(args)).toMatchObject({
      code: exit,
      stdout: "",
      stderr: expect.stringMatching(/^error: .*^next: /ms),
    });
  });

  it("keeps progress off stdout, and 1.10 as text", async () => {
    const pushed = await user.run([
      "push",
      "oci:layout:1.10",
      scratch(skillFiles("kit", ["a"])),
      "--unsigned",
      "--json",
    ]);
    expect(JSON.parse(pushed.stdout)).toMatchObject({ ok: true, tag: "1.10" });
    expect(pushed.stderr).toContain("Packing");
    const { bundles } = await user.ok([
      "pull",
      "oci:layout:1.10",
      "--allow-unsigned",
      "--as",
      "1.10",
      "--harness",
      "codex",
    ]);
    expect(bundles).toMatchObject([{ name: "1.10" }]);
  });

  it("shows control characters instead of sending them to the terminal", async () => {
    const { stderr } = await user.run(["\x1b[31m"]);
    expect(stderr).toContain("\\u001b[31m");
    expect(stderr).not.toContain("\x1b");
  });
});

// Each loads the script as docs/reference/commands.md says, then asks the shell what it offers for $LINE.
const SHELLS = {
  bash: `eval "$(skilloci completion bash)"
    COMP_WORDS=($LINE); [[ $LINE == *" " ]] && COMP_WORDS+=(""); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
    read -r _ _ _ _ function _ <<< "$(complete -p skilloci)"; $function; printf '%s\\n' "\${COMPREPLY[@]}"`,
  // zsh completes only on a terminal. There, a key of our own inserts every match, and echo prints them.
  zsh: `zmodload zsh/zpty; zpty shell zsh -f -i
    zpty -w shell 'autoload -U compinit; compinit -u -D; eval "$(skilloci completion zsh)"'
    zpty -w shell 'insert() { _main_complete; compstate[insert]=all }; zle -C all complete-word insert; bindkey -e "^T" all'
    zpty -w shell 'skilloci() { print -l "BEGIN" $@ "E"ND }; print REA""DY'
    zpty -r shell text '*READY*'; zpty -w shell "$LINE"$'\\C-t'; zpty -r shell text '*END*'
    print -l -- \${\${=\${\${text##*BEGIN}%END*}//$'\\r'/}:#\${\${=LINE}[2]}}`,
  fish: `skilloci completion fish | source; complete -C "$LINE" | string split -f 1 \\t`,
};

for (const [shell, script] of Object.entries(SHELLS)) {
  it.skipIf(missing(shell))(`${shell} completes commands, flags and choices`, async () => {
    async function offers(LINE) {
      const options = { cwd: scratch(), env: { ...user.env, LINE, TERM: "dumb" }, timeout: 60_000 };
      return (await execute(shell, ["-c", script], options)).stdout.trim().split("\n").sort();
    }
    expect(await offers("skilloci pu")).toEqual(["pull", "push"]);
    expect(await offers("skilloci pull --h")).toEqual(["--harness", "--help"]);
    expect(await offers("skilloci cache ")).toEqual(["prune", "show"]);
  });
}
