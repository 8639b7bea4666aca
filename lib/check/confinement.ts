import { basename } from "node:path";
import { describeAccess } from "../bundle/access.ts";
import { launchedParts } from "../bundle/capabilities/access.ts";
import type { Context } from "../context.ts";
import type { Advice } from "../errors.ts";
import { type Denial, describeDenial, isRelayed, readDenials } from "../launch/confine/denials.ts";
import { readGrants, shownSecrets } from "../launch/confine/grants.ts";
import { confinementLevel, describeLevel } from "../launch/confine/level.ts";
import { dockerSocket } from "../launch/confine/sockets.ts";
import { isSecret } from "../launch/confine/variables.ts";
import { isOwnSecret } from "../launch/own-secrets.ts";
import { isSandboxRequired } from "../launch/policy.ts";
import { realPathOf } from "../support/files.ts";
import { shellWord } from "../support/programs.ts";
import type { DesiredState } from "../sync/compare.ts";
import type { CheckDraft } from "./checks.ts";
import { type Installed, withLinked } from "./linked.ts";

const MAX_SHOWN = 12;
const RELAY_FIXES: Partial<Record<Denial["kind"], Advice | string>> = {
  tool: (command) =>
    `Run ${command("verify", "--servers")} to see what differs. If that is harmless, ask the bundle's author to pin it again.`,
  line: "Tell the server's author: only MCP messages belong on its standard output.",
};

/** The level in force, what this user granted, and what the sandbox refused. */
export async function checkConfinement(desired: DesiredState, context: Context): Promise<CheckDraft[]> {
  const running = withLinked(desired, context).filter(({ code }) => code);
  if (running.length === 0) return [];
  const level = await confinementLevel(context, { afresh: true });
  const checks: CheckDraft[] = [
    { kind: "confinement", status: level.level === "sandbox" ? "ok" : "note", message: describeLevel(level) },
  ];
  for (const bundle of running) {
    const isRequired = await isSandboxRequired(basename(bundle.code?.path ?? ""), context);
    if (isRequired && level.level !== "sandbox") {
      const message = `The policy requires a sandbox for ${bundle.name}, so its hooks and servers do not start here`;
      checks.push({
        kind: "confinement",
        status: "failed",
        message,
        fix: "Use another machine, or ask whoever keeps the policy.",
      });
    }
    const others = running
      .filter((other) => other !== bundle)
      .flatMap(({ bundle }) => launchedParts(bundle).map(([part]) => part));
    const nameOf = (part: string): string => (others.includes(part) ? `${bundle.name}/${part}` : part);
    checks.push(
      ...grantChecks(bundle, isRequired, nameOf, context),
      ...(level.level === "sandbox" ? socketChecks(bundle, nameOf, context) : []),
      ...denialChecks(bundle, nameOf, context),
      ...(await withheldChecks(bundle, nameOf, context)),
    );
  }
  return checks;
}

type Namer = (text: string) => string;

function grantChecks({ name, key }: Installed, isRequired: boolean, nameOf: Namer, context: Context): CheckDraft[] {
  return Object.entries(readGrants(key, context)).map(([part, grant]) => ({
    kind: "confinement",
    status: "note",
    message: grant.unconfined
      ? `You let ${part} of ${name} run unconfined${isRequired ? ", which the policy overrules" : ""}`
      : `You allowed ${part} of ${name}: ${describeAccess(grant)}`,
    fix: allowLine("To take that back", nameOf(part), ["--reset"]),
  }));
}

function denialChecks({ name, key }: Installed, nameOf: Namer, context: Context): CheckDraft[] {
  const denials = readDenials(key, context);
  const flagOf = ({ kind, target, grant = target }: Denial): string => {
    if (kind === "other") return "--unconfined";
    return kind === "host" ? `--host ${target ? shellWord(target) : "HOST"}` : `--${kind} ${shellWord(grant)}`;
  };
  // One line for each, since a part may deserve a host and not a key.
  return [...new Set(denials.map(({ part }) => part))].flatMap((part) => {
    const own = denials.filter((denial) => denial.part === part);
    const shown = own.slice(-MAX_SHOWN).map(
      (denial): CheckDraft => ({
        kind: "denial",
        status: denial.kind === "excluded" ? "note" : "warning",
        message: `${part} of ${name} was not allowed to ${describeDenial(denial)}`,
        fix: isRelayed(denial)
          ? RELAY_FIXES[denial.kind]
          : allowLine("If it should be", nameOf(part), [flagOf(denial)]),
      }),
    );
    const message = `${part} of ${name} was refused ${own.length - MAX_SHOWN} more things before those`;
    return own.length > MAX_SHOWN ? [...shown, { kind: "denial", status: "warning", message } as const] : shown;
  });
}

/** Nothing tells the launcher that a program looked for a variable, so this lists what it would not find. */
async function withheldChecks(rendered: Installed, nameOf: Namer, context: Context): Promise<CheckDraft[]> {
  const secrets = Object.entries(context.env).flatMap(([name, value]) =>
    value && isSecret(name, value) && !isOwnSecret(name) ? [name] : [],
  );
  if (secrets.length === 0) return [];
  const { list = [] } = (await rendered.capabilities?.()) ?? {};
  const recorded = shownSecrets(basename(rendered.code?.path ?? ""), context);
  const grants = readGrants(rendered.key, context);
  const lacking = launchedParts(rendered.bundle).flatMap(([part, access]) => {
    const shown = list.flatMap((found) => (found.kind === "secret" && found.part === part ? [found.name] : []));
    const passed = [
      ...shown,
      ...((!access && recorded[part]) || []),
      ...(access?.env ?? []),
      ...(grants[part]?.env ?? []),
    ];
    return grants[part]?.unconfined
      ? []
      : secrets.filter((name) => !passed.includes(name)).map((name) => ({ part, name }));
  });
  const [parts, names] = [
    [...new Set(lacking.map(({ part }) => part))],
    [...new Set(lacking.map(({ name }) => name))].sort(),
  ];
  const only = (all: readonly string[], placeholder: string): string => (all.length === 1 && all[0]) || placeholder;
  const message = `Kept from ${parts.length === 1 ? parts[0] : "hooks and servers"} of ${rendered.name}: ${names.join(", ")}`;
  const fix = allowLine("To pass one", only(parts.map(nameOf), "PART"), [`--env ${only(names, "NAME")}`]);
  return lacking.length > 0 ? [{ kind: "confinement", status: "note", message, fix }] : [];
}

/** The sandbox does not report a refused socket. */
function socketChecks({ name, key, bundle }: Installed, nameOf: Namer, context: Context): CheckDraft[] {
  const [socket, grants] = [dockerSocket(context), readGrants(key, context)];
  if (!socket) return [];
  const [first, ...more] = launchedParts(bundle).flatMap(([part]) =>
    grants[part]?.unconfined || grants[part]?.write?.includes(realPathOf(socket)) ? [] : [part],
  );
  if (!first) return [];
  const message = `Docker's socket is closed to ${more.length > 0 ? "hooks and servers" : first} of ${name}`;
  const fix = allowLine("To open it", more.length > 0 ? "PART" : nameOf(first), [`--write ${shellWord(socket)}`]);
  return [{ kind: "confinement", status: "note", message, fix }];
}

function allowLine(lead: string, part: string, flags: readonly string[]): Advice {
  return (command) => `${lead}, run ${command("allow", [shellWord(part), ...flags].join(" "))}.`;
}
