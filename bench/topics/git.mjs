import { join } from "node:path";
import { CLEAR, FRESH } from "../cases.mjs";
import { writeSkills } from "../workload.mjs";

const SKILLS = 50;
const BULK_MB = 300;
const MAX_CACHED_KB = 5000;

/** Both tools install from one repository, which the user's `insteadOf` rule puts in GitHub's place. Neither has a cache. */
export function casesFor(folder, run) {
  const settings = `GIT_CONFIG_GLOBAL=${folder}/forge/config`;
  const installed = (harness) => `[ "$(ls ${harness}/skills | wc -l)" -eq ${SKILLS} ]`;
  const check = `${installed(".claude")}; ${installed(".agents")}`;
  return [
    {
      title: `Install ${SKILLS} skills from git`,
      peer: "npm `skills`",
      target: 0.5,
      async sides() {
        writeSkills(join(folder, "forge/acme/skills.git"), SKILLS);
        await run(`
          ${settings} git config --global url.file://${folder}/forge/.insteadOf https://github.com/
          cd forge/acme/skills.git; git init -q; git add .
          git -c user.name=Bench -c user.email=bench@example.com commit -qm Skills; git gc -q`);
        return [
          {
            before: CLEAR,
            line: `${settings} ${FRESH} skilloci pull acme/skills --allow-unsigned --harness claude,codex --project work/project; cd work/project; ${check}`,
          },
          {
            before: CLEAR,
            line: `cd work/project; ${settings} DO_NOT_TRACK=1 ../../peers/node_modules/.bin/skills add acme/skills --skill '*' -a claude-code -a codex -y; ${check}`,
          },
        ];
      },
    },
    {
      title: `Install one folder of a ${BULK_MB} MB repository`,
      peer: "a sparse `git clone`",
      target: 3,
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
