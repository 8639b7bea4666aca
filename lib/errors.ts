const EXIT_CODES = {
  unexpected: 1,
  "file-system": 1,
  "invalid-input": 2,
  "unsupported-format": 2,
  "limit-exceeded": 2,
  "lint-failed": 2,
  unpinned: 2,
  "program-failed": 2,
  unsigned: 3,
  "untrusted-signer": 3,
  "digest-mismatch": 3,
  "policy-denied": 3,
  "bad-artifact": 3,
  drift: 4,
  conflict: 5,
  "version-taken": 5,
  "needs-approval": 5,
  "registry-auth": 6,
  "registry-not-found": 6,
  "registry-error": 6,
  network: 6,
  offline: 6,
} as const;

export type ErrorCode = keyof typeof EXIT_CODES;

/** A hint that names our commands. Whoever shows it writes them, so that they act on the install that is meant. */
export type Advice = (command: (name: string, args?: string) => string) => string;

/** `flagsOf` gives what to add to a command of that name. */
export function hintFrom(advice: string | Advice, flagsOf: (name: string) => readonly string[] = () => []): string {
  if (typeof advice === "string") return advice;
  return advice((name, args) => `\`${["skilloci", name, ...(args ? [args] : []), ...flagsOf(name)].join(" ")}\``);
}

export interface ErrorOptions {
  /** The next step, usually a command. */
  readonly hint?: string;
  /** @internal In place of `hint`. */
  readonly advice?: Advice | undefined;
  /** One line for each file, finding or signer concerned. */
  readonly details?: readonly string[];
  readonly cause?: unknown;
}

/** The one error that the library throws on purpose. No field ever holds a secret. */
export class SkillociError extends Error {
  override readonly name = "SkillociError";
  readonly code: ErrorCode;
  readonly exitCode: number;
  readonly hint: string | undefined;
  readonly details: readonly string[];
  /** @internal */
  declare readonly advice: Advice | undefined;

  /** @internal The launcher's file has its own copy of this class, beside that of the chunks which it loads. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: a subclass inherits this method, and must not match every error
    if (this !== SkillociError) return Function.prototype[Symbol.hasInstance].call(this, value);
    return value instanceof Error && value.name === "SkillociError" && "exitCode" in value;
  }

  constructor(code: ErrorCode, message: string, options: ErrorOptions = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.exitCode = EXIT_CODES[code];
    this.hint = options.advice ? hintFrom(options.advice) : options.hint;
    // Not enumerable, so that the error stays plain data for those who log or clone it.
    Object.defineProperty(this, "advice", { value: options.advice });
    this.details = options.details ?? [];
  }
}

export function hasCode(error: unknown, ...codes: readonly string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const DENIED = "Check who owns that path and may write to it, then run the command again.";
const FULL = "Free some disk space, then run the command again.";
const SYSTEM_HINTS: Readonly<Record<string, string>> = {
  EACCES: DENIED,
  EPERM: DENIED,
  EROFS: DENIED,
  EBUSY: "Close the program that has it open, such as a running harness, then run the command again.",
  ENOSPC: FULL,
  EDQUOT: FULL,
};

export function asSkillociError(cause: unknown): SkillociError {
  if (cause instanceof SkillociError) return cause;
  if (cause instanceof Error && "syscall" in cause && "code" in cause) {
    const hint = SYSTEM_HINTS[String(cause.code)] ?? "Check that path, then run the command again.";
    return new SkillociError("file-system", cause.message, { hint, cause });
  }
  return new SkillociError("unexpected", messageOf(cause), {
    hint: "This is a fault in skilloci. Please report it.",
    cause,
  });
}
