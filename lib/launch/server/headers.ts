import * as v from "valibot";
import type { RemoteServer } from "../../bundle/model.ts";
import { headersHelperOf } from "../../bundle/server-options.ts";
import { SkillociError } from "../../errors.ts";
import { recordOf, tryJson } from "../../support/validate.ts";
import { runScript } from "../hook/process.ts";

const SECONDS = 10;

/** Adds the headers that the server's `headersHelper` prints. It runs as a hook does, at each connection. */
export async function withPrintedHeaders(
  [name, server]: readonly [string, RemoteServer],
  url: string,
  around: Parameters<typeof runScript>[3],
): Promise<RemoteServer> {
  const shell = headersHelperOf(server);
  if (!shell) return server;
  const env = { ...around.env, CLAUDE_CODE_MCP_SERVER_NAME: name, CLAUDE_CODE_MCP_SERVER_URL: url };
  const { code, stdout } = await runScript({ on: "connect", shell }, "", SECONDS, { ...around, env });
  const printed = code === 0 && tryJson(recordOf(v.string(), v.string()), Buffer.from(stdout));
  if (!printed) {
    // Its output may hold a token.
    const cause =
      code === 0 ? "printed no JSON object of texts" : typeof code === "number" ? `exited with ${code}` : code;
    throw new SkillociError("program-failed", `The headersHelper of the MCP server ${name} ${cause}`, {
      hint: "`skilloci inspect` shows its command. It may need you to log in.",
    });
  }
  const isReplaced = (header: string): boolean =>
    Object.keys(printed).some((one) => one.toLowerCase() === header.toLowerCase());
  const declared = Object.entries(server.headers).filter(([header]) => !isReplaced(header));
  const literal = Object.entries(printed).map(([header, value]) => [header, value.replaceAll("${", () => "$${")]);
  return { ...server, headers: Object.fromEntries([...declared, ...literal]) };
}
