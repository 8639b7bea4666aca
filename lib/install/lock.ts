import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "../context.ts";
import { hasCode, SkillociError } from "../errors.ts";
import { sha256 } from "../support/digest.ts";
import { readIfPresent } from "../support/files.ts";

const TICKET = /^lock\.(\w+)\.(\d+)\.(\d*)\.[\w-]+$/;
const WAIT_MS = 10 * 60_000;
const HEARTBEAT_MS = 1000;
const SILENCE_MS = 15_000;

/**
 * Each contender leaves a ticket named for its process, and holds the lock if it then sees no other live one.
 * Names are unique, so clearing a dead process's ticket can never remove a live one.
 */
export async function withLock<Result>(
  folder: string,
  context: Context,
  action: () => Promise<Result>,
): Promise<Result> {
  const name = `lock.${machineId()}.${process.pid}.${startTimeOf(process.pid) ?? ""}.${randomUUID()}`;
  const ticket = join(folder, name);
  const deadline = Date.now() + WAIT_MS;
  for (let round = 0; !tryLock(folder, name); round++) {
    if (round === 3) context.step("Waiting for another skilloci that is working here");
    if (Date.now() > deadline) {
      throw new SkillociError("conflict", `Another skilloci has held ${folder} for ten minutes`, {
        hint: "Let it finish or end it, then run the command again.",
      });
    }
    await sleep(10 + Math.random() * Math.min(25 * 2 ** round, 250));
  }
  const heartbeat = setInterval(() => touch(ticket), HEARTBEAT_MS).unref();
  try {
    return await action();
  } finally {
    clearInterval(heartbeat);
    rmSync(ticket, { force: true });
  }
}

export function isTicket(name: string): boolean {
  return TICKET.test(name);
}

function tryLock(folder: string, name: string): boolean {
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, name), "", { flag: "wx" });
  } catch (error) {
    // The last holder removes an empty folder.
    if (hasCode(error, "ENOENT")) return false;
    throw error;
  }
  const others = readdirSync(folder).filter((other) => other !== name && isTicket(other));
  const dead = others.filter((other) => !isAlive(folder, other));
  const locked = dead.length === others.length;
  for (const ticket of locked ? dead : [...dead, name]) rmSync(join(folder, ticket), { force: true });
  return locked;
}

function isAlive(folder: string, ticket: string): boolean {
  const [, machine, pid, started] = TICKET.exec(ticket) ?? [];
  const silence = Math.abs(Date.now() - (statSync(join(folder, ticket), { throwIfNoEntry: false })?.mtimeMs ?? 0));
  // A process on another machine or in a container cannot be looked up, so the time of its ticket decides.
  if (machine !== machineId()) return silence < SILENCE_MS;
  if (started) return startTimeOf(Number(pid)) === started;
  // With no start time to go by, the id may belong to a later process.
  if (silence > WAIT_MS / 2) return false;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return hasCode(error, "EPERM");
  }
}

function machineId(): string {
  const processes = statSync("/proc/self/ns/pid", { throwIfNoEntry: false })?.ino;
  return sha256(`${hostname()} ${processes}`).slice(0, 12);
}

/** On Linux, tells a process from a later one with its id. Undefined for a zombie, and elsewhere. */
function startTimeOf(pid: number): string | undefined {
  try {
    const fields = readIfPresent(`/proc/${pid}/stat`)?.toString().split(") ").at(-1)?.split(" ");
    return fields?.[0] === "Z" ? undefined : fields?.[19];
  } catch (error) {
    if (hasCode(error, "ESRCH")) return undefined;
    throw error;
  }
}

function touch(ticket: string): void {
  try {
    utimesSync(ticket, new Date(), new Date());
  } catch {
    // Only other machines read the time, and the work itself will meet any real fault.
  }
}
