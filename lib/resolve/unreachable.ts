import { hasCode, SkillociError } from "../errors.ts";
import { settle } from "../session.ts";

/** A refusal, such as a bad signature, is never among these. */
export function isUnreachable(error: unknown): error is SkillociError {
  return hasCode(error, "network", "offline", "registry-auth", "registry-not-found", "registry-error");
}

/** The bundles that one command passes over, because their sources cannot be reached. */
export class Unreachable {
  readonly #errors = new Map<string, SkillociError>();
  /** The bundles that the command cannot do without. */
  readonly needed = new Set<string>();

  /** The result for each bundle that could be reached. If none could, it throws. */
  async settle<Result>(work: readonly (readonly [name: string, result: Promise<Result>])[]): Promise<Result[]> {
    const results = await settle(
      work.map(([name, result]) =>
        result.then(
          (value) => [value],
          (error: unknown) => {
            if (!isUnreachable(error) || this.needed.has(name)) throw error;
            this.#errors.set(name, error);
            return [];
          },
        ),
      ),
    );
    const reached = results.flat(1) as Result[];
    return reached.length > 0 ? reached : settle(work.map(([, result]) => result));
  }

  get names(): string[] {
    return [...this.#errors.keys()].sort();
  }

  /** Throws if a bundle was passed over. The error's `result` says what was done for the others. */
  requireNone(result: object): void {
    const errors = this.names.flatMap((name) => this.#errors.get(name) ?? []);
    const [first] = errors;
    if (!first) return;
    const error = new SkillociError(
      first.code,
      `${this.names.join(", ")} could not be reached; the other bundles are done`,
      {
        details: errors.flatMap(({ message, details }, index) => [`${this.names[index]}: ${message}`, ...details]),
        ...{ hint: first.hint, advice: first.advice, cause: first },
      },
    );
    throw Object.assign(error, { result });
  }
}

/** With no list to put it on, an unreachable source stops everything. */
export function settleBundles<Result>(
  work: readonly (readonly [name: string, result: Promise<Result>])[],
  unreachable: Unreachable | undefined,
): Promise<Result[]> {
  return unreachable ? unreachable.settle(work) : settle(work.map(([, result]) => result));
}
