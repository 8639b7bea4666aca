import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { SkillociError } from "../../errors.ts";
import { Connection, type Response } from "../../oci/registry/connection.ts";
import { TIMING, Transient, withRetries } from "../../oci/registry/retry.ts";
import type { Gathering } from "./gathering.ts";
import { indexLogin } from "./index-login.ts";

/** Files from the user's Python index, through the same proxy and certificates as a registry. */
export class Downloads {
  readonly #job: Gathering;
  readonly #connection: Connection;
  readonly #logins = new Map<string, Promise<string | undefined>>();

  constructor(job: Gathering) {
    this.#job = job;
    this.#connection = new Connection(job.context, job.caFile, TIMING);
  }

  /** Gives the path of the file. */
  async save(url: URL): Promise<string> {
    if (url.protocol === "file:") return fileURLToPath(url);
    const path = join(this.#job.folder, randomUUID());
    const login = this.#logins.get(url.origin) ?? indexLogin(url, this.#job);
    this.#logins.set(url.origin, login);
    const value = await login;
    const authorization = value ? { origin: url.origin, value } : undefined;
    await withRetries(TIMING, async () => {
      const response = await this.#connection.send({ method: "GET", url }, authorization);
      if (response.status === 200) return writeFile(path, response.body);
      await response.discard();
      throw refusal(url, response);
    });
    return path;
  }

  close(): Promise<void> {
    return this.#connection.close();
  }
}

function refusal({ origin, pathname }: URL, { status }: Response): Error {
  const message = `${origin}${pathname} answered ${status}`;
  if (status === 401 || status === 403) {
    const hint =
      "Give uv the index's login: in its URL, as UV_INDEX_NAME_PASSWORD, in ~/.netrc or with `uv auth login`.";
    return new SkillociError("registry-auth", message, { hint });
  }
  const hint = "Check the index in your own uv settings, then run the command again.";
  const failure = new SkillociError(status === 404 ? "registry-not-found" : "registry-error", message, { hint });
  return status === 429 || status >= 500 ? new Transient(failure) : failure;
}
