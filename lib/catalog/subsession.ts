import { Session, type SessionOptions } from "../session.ts";
import type { LoadedPolicy } from "../trust/policy/load.ts";

class Subsession extends Session {
  readonly #parent: Session;

  constructor(parent: Session, options: SessionOptions) {
    super(options);
    this.#parent = parent;
  }

  override loadedPolicy(): Promise<LoadedPolicy> {
    return this.#parent.loadedPolicy();
  }
}

/** For one repository of many: its connections and scratch space go as soon as it is done. */
export async function withSubsession<Result>(
  parent: Session,
  options: SessionOptions,
  action: (session: Session) => Promise<Result>,
): Promise<Result> {
  const session = new Subsession(parent, options);
  return action(session).finally(() => session.close());
}
