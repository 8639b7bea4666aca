import { resolve } from "node:path";
import type { KnownSetting } from "../bundle/settings.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";

/** Windows takes no longer variable. */
const MAX_VALUE_BYTES = 32_767;

/** A value as it is stored. An error never repeats it, since it may be a secret. */
export function checkedValue(setting: KnownSetting, given: string, { cwd, home }: Context): string {
  const { key, type, options, min = -Infinity, max = Infinity } = setting;
  const refusal = (rule: string): SkillociError =>
    new SkillociError("invalid-input", `${key} ${rule}`, { hint: "Give another value, or clear it with --unset." });
  // A pasted token often brings a space or a line ending along.
  const value = setting.secret || type ? given.trim() : given;
  if (value === "" && (setting.secret || setting.required || type)) throw refusal("cannot be empty");
  if (value.includes("\0")) throw refusal("must be UTF-8 text");
  if (Buffer.byteLength(value) > MAX_VALUE_BYTES) throw refusal(`takes at most ${MAX_VALUE_BYTES} bytes`);
  if (options?.length && !options.includes(value)) throw refusal(`takes one of ${options.join(", ")}`);
  if (type === "number") {
    if (!/^-?\d+(\.\d+)?$/.test(value)) throw refusal("takes a number, such as 30 or 0.5");
    if (Number(value) < min) throw refusal(`takes a number of at least ${min}`);
    if (Number(value) > max) throw refusal(`takes a number of at most ${max}`);
  }
  if (type === "boolean") {
    if (!/^(true|false)$/i.test(value)) throw refusal("takes true or false");
    return value.toLowerCase();
  }
  // A server starts elsewhere, and has no shell to expand `~`.
  if (type === "file" || type === "directory") return resolve(cwd, withHome(value, home));
  return value;
}

export function withHome(path: string, home: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => home);
}
