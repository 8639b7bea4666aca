import type { Content } from "../bundle/content.ts";
import { hasCode, SkillociError } from "../errors.ts";
import { settle } from "../session.ts";

type Work<Result> = readonly (readonly [name: string, result: Promise<Result>])[];

/** A refusal, such as a bad signature, is never among these. */
export function isUnreachable(error: unknown): error is SkillociError {
  return hasCode(error, "network", "offline", "registry-auth", "registry-not-found", "registry-error");
}

/** The bundles that one command passes over, because their sources cannot be reached. */
export class Unreachable {
  /** The bundles that the command cannot do without. */
  readonly needed = new Set<string>();
  readonly #errors = new Map<string, SkillociError>();
  /** Those whose files were first missed while writing. */
  readonly #late = new Map<string, SkillociError>();

  /** Runs a command past them, and then throws if there were any. The error's `result` says what was done. */
  static async passOver<Result>(command: (unreachable: Unreachable) => Promise<Result>): Promise<Result> {
    const unreachable = new Unreachable();
    const attempt = (): Promise<Result> => {
      const known = unreachable.#late.size;
      // A write that fails is undone, so it can be made again without that bundle.
      return command(unreachable).catch((error: unknown) =>
        unreachable.#late.size > known ? attempt() : Promise.reject(error),
      );
    };
    const result = await attempt();
    const error = unreachable.#summary();
    if (error) throw Object.assign(error, { result });
    return result;
  }

  get names(): string[] {
    return [...this.#errors.keys()].sort();
  }

  /** The result for each bundle that could be reached. If none could, it throws. */
  async settle<Result>(work: Work<Result>): Promise<Result[]> {
    const tries = work.map(([name, result]) => {
      const late = this.#late.get(name);
      return [name, late ? result.then(() => Promise.reject<Result>(late)) : result] as const;
    });
    const outcomes = await settle(
      tries.map(async ([name, result]): Promise<Result[]> => {
        try {
          return [await result];
        } catch (error) {
          if (!this.#mayPassOver(name, error)) throw error;
          this.#errors.set(name, error);
          return [];
        }
      }),
    );
    const reached = outcomes.flat();
    return reached.length > 0 ? reached : settle(tries.map(([, result]) => result));
  }

  /** The store may know a bundle and lack its files, which shows only when they are read. */
  watch(name: string, content: Content): Content {
    return (visit) =>
      content(visit).catch((error: unknown) => {
        if (this.#mayPassOver(name, error)) this.#late.set(name, error);
        throw error;
      });
  }

  #mayPassOver(name: string, error: unknown): error is SkillociError {
    return isUnreachable(error) && !this.needed.has(name);
  }

  #summary(): SkillociError | undefined {
    const { names } = this;
    const errors = names.flatMap((name) => this.#errors.get(name) ?? []);
    const [first] = errors;
    return (
      first &&
      new SkillociError(first.code, `${names.join(", ")} could not be reached; the other bundles are done`, {
        details: errors.flatMap(({ message, details }, index) => [`${names[index]}: ${message}`, ...details]),
        ...{ hint: first.hint, advice: first.advice, cause: first },
      })
    );
  }
}

/** With no list to put it on, an unreachable source stops everything. */
export function settleBundles<Result>(work: Work<Result>, unreachable: Unreachable | undefined): Promise<Result[]> {
  return unreachable ? unreachable.settle(work) : settle(work.map(([, result]) => result));
}
