import { join } from "node:path";
import { CLEAR, FRESH } from "../cases.mjs";
import { BINARY } from "../shell.mjs";
import { writePlugin, writeSkills } from "../workload.mjs";

const SKILLS = 50;
const BULK_MB = 300;
const MAX_CACHED_KB = 5000;

/** Both tools install from one repository, which the user's `insteadOf` rule puts in GitHub's place. Neither has a cache. */
export function casesFor(folder, run) {
  const settings = `GIT_CONFIG_GLOBAL=${folder}/forge/config`;
  const installed = (harness) => `[ "$(ls ${harness}/skills | wc -l)" -eq ${SKILLS} ]`;
  const check = `${installed(".claude")}; ${installed(".agents")}`;
  const publish = (name) =>
    run(`
      ${settings} git config --global url.file://${folder}/forge/.insteadOf https://github.com/
      cd forge/acme/${name}.git; git init -q; git add .
      git -c user.name=Bench -c user.email=bench@example.com -c gc.auto=0 commit -qm Files; git gc -q`);
  const sidesFor = (name, ofBoth, ofOurs = ":") => [
    {
      before: CLEAR,
      line: `${settings} ${FRESH} skilloci pull acme/${name} --allow-unsigned --harness claude,codex --project work/project; cd work/project; ${ofBoth}; ${ofOurs}`,
    },
    {
      before: CLEAR,
      line: `cd work/project; ${settings} DO_NOT_TRACK=1 ../../peers/node_modules/.bin/skills add acme/${name} --skill '*' -a claude-code -a codex -y; ${ofBoth}`,
    },
  ];
  return [
    {
      title: `Install ${SKILLS} skills from git`,
      peer: "npm `skills`",
      target: 0.5,
      async sides() {
        writeSkills(join(folder, "forge/acme/skills.git"), SKILLS);
        await publish("skills");
        return sidesFor("skills", check);
      },
    },
    {
      ...{ title: "A plugin of 6,000 files with hooks, from git, in CPU time", peer: "npm `skills`", runs: 5 },
      target: BINARY && 2,
      measure: ({ cpuMs }) => cpuMs,
      async sides() {
        writePlugin(join(folder, "forge/acme/plugin.git"));
        await publish("plugin");
        return sidesFor("plugin", "[ -f .agents/skills/skill-0039/SKILL.md ]", "[ -s .codex/hooks.json ]");
      },
    },
    {
      title: `One small folder of a ${BULK_MB} MB repository`,
      peer: "a sparse `git clone`",
      target: BINARY && 3,
      async sides() {
        const url = `file://${folder}/forge/acme/large`;
        writeSkills(join(folder, "forge/acme/large/tools"), 1);
        await run(`
          cd forge/acme/large; git init -q; git config uploadpack.allowFilter true; mkdir media
          for n in $(seq ${BULK_MB}); do head -c 1000000 /dev/urandom > media/$n.bin; done
          git add .; git -c user.name=Bench -c user.email=bench@example.com commit -qm Large; git gc -q`);
        const isSmall = `[ "$(du -sk "$(find work -type d -name git-v1)" | cut -f1)" -lt ${MAX_CACHED_KB} ]`;
        return [
          {
            before: CLEAR,
            line: `${FRESH} skilloci pull 'git+${url}#:tools' --allow-unsigned --harness claude --project work/project; ${isSmall}`,
          },
          {
            before: CLEAR,
            line: `cd work/project; git clone -q --depth=1 --filter=blob:none --sparse ${url} large; git -C large sparse-checkout set tools; [ -d large/tools ]`,
          },
        ];
      },
    },
  ];
}
