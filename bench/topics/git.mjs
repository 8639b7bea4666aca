import { join } from "node:path";
import { CLEAR, FRESH } from "../cases.mjs";
import { writeSkills } from "../workload.mjs";

const SKILLS = 50;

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
  ];
}
