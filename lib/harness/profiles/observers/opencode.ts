import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { HarnessCli } from "../../probe/cli.ts";
import { namesIn, type ProbeQuery } from "../../probe/observer.ts";

const ADDRESS = /http:\/\/127\.0\.0\.1:\d+/;
const PAUSE_MS = 500;
const QUIET_ROUNDS = 3;
const MAX_ROUNDS = 60;

/** Two programs share the name. The commands of version 1 would start version 2's background service. */
export function byVersion(first: ProbeQuery, second: ProbeQuery): ProbeQuery {
  return async (cli) => {
    const { stdout } = await cli.call({ args: ["--version"] });
    return (/^\D*[01]\./.test(stdout) ? first : second)(cli);
  };
}

export const servedSkills: ProbeQuery = async (cli) => namesIn(await settledAnswer(cli, "skill"), ["data"]);

export const servedServers: ProbeQuery = async (cli) =>
  namesIn(
    await settledAnswer(cli, "mcp"),
    ["data"],
    ({ name, status }) => /"connected"/.test(JSON.stringify(status)) && name,
  );

/** Version 2 tells only through a server, here a private one, whose lists fill as it starts. */
async function settledAnswer(cli: HarnessCli, list: string): Promise<unknown> {
  const password = randomUUID();
  const args = ["serve", "--hostname", "127.0.0.1", "--port", "0"];
  const { stdout } = await cli.call({ args, env: { OPENCODE_SERVER_PASSWORD: password }, until: ADDRESS });
  const headers = { authorization: `Basic ${btoa(`opencode:${password}`)}` };
  const get = async (path: string): Promise<string> => {
    const signal = AbortSignal.timeout(MAX_ROUNDS * PAUSE_MS);
    return (await fetch(`${ADDRESS.exec(stdout)?.[0]}/api/${path}`, { headers, signal })).text();
  };
  const answers: string[] = [];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    await sleep(PAUSE_MS);
    // Its own plugins are what read the skills and the config.
    if ((await get("plugin")).includes('"data":[]')) continue;
    const text = await get(list);
    answers.unshift(text);
    if (text === answers[QUIET_ROUNDS] && !text.includes('"status":"pending"')) break;
  }
  return JSON.parse(answers[0] ?? "");
}
