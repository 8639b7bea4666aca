// landstrip's own `doctor` passes in a container where no connection can be made, so this tries the real thing.
import { once } from "node:events";
import { existsSync, readFile } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import type { Context } from "../../context.ts";
import { messageOf, SkillociError } from "../../errors.ts";
import { writeReplaceable } from "../../support/files.ts";
import { ownCommand } from "../../support/runtime.ts";
import { type Landstrip, startInSandbox } from "./landstrip.ts";
import type { ConfinementLevel } from "./level.ts";
import { sandboxFolder, sandboxProgram } from "./program.ts";

const WAIT_MS = 30_000;

/** Saves in `file` only what was really found out. */
export async function probe(file: string, context: Context): Promise<ConfinementLevel> {
  const server = createServer((socket) => socket.on("error", () => {}).end());
  let program: string | undefined;
  try {
    program = await sandboxProgram(context);
    if (!program) return { level: "variables", reason: `this build has no sandbox program for ${process.arch}` };
    await once(server.listen(0, "127.0.0.1"), "listening");
  } catch (error) {
    return { level: "variables", reason: `the sandbox cannot be tried here (${messageOf(error)})` };
  }
  const { port } = server.address() as AddressInfo;
  const reason = await obstacle({ program, folder: sandboxFolder(context) }, port).finally(() => server.close());
  const found: ConfinementLevel = reason ? { level: "variables", reason } : { level: "sandbox" };
  try {
    writeReplaceable(file, Buffer.from(JSON.stringify(found)));
  } catch {
    // With a read-only home, each call probes again.
  }
  return found;
}

/** A confined program has to be refused a file, and has to reach a port that it is allowed. */
async function obstacle(landstrip: Landstrip, port: number): Promise<string | undefined> {
  const [command, ...args]: [string, ...string[]] = existsSync("/bin/bash")
    ? ["/bin/bash", "--norc", "-c", `read _ </etc/passwd; : </dev/tcp/127.0.0.1/${port}`]
    : [...ownCommand(), "run", "probe", String(port)];
  let wasRefused = false;
  const rules = { read: ["/"], hidden: ["/etc/passwd"], write: ["/dev/null"], sealed: [], patterns: [], pinned: [] };
  const child = startInSandbox(
    landstrip,
    {
      rules: { ...rules, network: { proxyPort: port } },
      decide: () => false,
      refused: () => {
        wasRefused = true;
      },
    },
    [command, args, { stdio: "ignore", cwd: "/", env: {}, timeout: WAIT_MS, killSignal: "SIGKILL" }],
  );
  const [code] = await once(child, "close").catch(({ code }: NodeJS.ErrnoException) => [code]);
  if (code === "EACCES" || code === "ENOEXEC") return `${landstrip.program} cannot be run`;
  if (typeof code !== "number") {
    throw new SkillociError("program-failed", "The test of this machine's sandbox did not finish", {
      hint: "Try again when the machine is less busy.",
    });
  }
  if (!wasRefused) return "the sandbox does not start here, as on a kernel without Landlock or inside another sandbox";
  return code === 0
    ? undefined
    : "a program in the sandbox cannot connect here, as in a container with default settings";
}

/** `skilloci run probe`: the confined program, on a machine without bash. */
export async function runProbe(port: string | undefined): Promise<void> {
  await new Promise((done) => readFile("/etc/passwd", done));
  await once(connect(Number(port), "127.0.0.1").resume(), "close");
}
