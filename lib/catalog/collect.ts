import { asSkillociError, SkillociError } from "../errors.ts";
import { localPathOf, type Reference } from "../oci/reference.ts";
import type { Session, SessionOptions } from "../session.ts";
import { compareText } from "../support/json.ts";
import { mapInParallel } from "../support/parallel.ts";
import type { LeftOut } from "./left-out.ts";
import { byRepository, type Release, type Releases } from "./release.ts";
import { inOfferOrder, type RepositoryRequest, repositoriesUnder, tagsOf } from "./repositories.ts";
import type { Reviewer } from "./review.ts";
import { withSubsession } from "./subsession.ts";

const REPOSITORIES_AT_ONCE = 8;

/** Gathers the releases of many repositories. A failure in one is noted, and the others go on. */
export class Collector {
  readonly leftOut: LeftOut[] = [];
  readonly #releases = new Map<string, Release>();
  readonly #session: Session;
  readonly #reviewer: Reviewer;
  readonly #options: SessionOptions;
  readonly #own: string;

  /** `own` is the repository of the catalogue itself. */
  constructor(own: string, session: Session, reviewer: Reviewer, options: SessionOptions) {
    this.#own = own;
    this.#session = session;
    this.#reviewer = reviewer;
    this.#options = options;
  }

  async collect(requests: readonly RepositoryRequest[]): Promise<Releases[]> {
    await mapInParallel(
      requests,
      REPOSITORIES_AT_ONCE,
      (request): Promise<unknown> =>
        "prefix" in request
          ? this.#attempt(`${request.prefix}/`, () => this.#addPrefix(request.prefix))
          : this.#attempt(request.repository, () => this.#addNamed(request)),
    );
    this.leftOut.sort((a, b) => compareText(a.reference, b.reference));
    return byRepository(inOfferOrder([...this.#releases.values()]));
  }

  async #addNamed(reference: Reference): Promise<void> {
    const { repository, range } = reference;
    if (await this.#addRepository(reference)) return;
    // A prefix is often typed without its slash.
    const mayBePrefix = !range && !localPathOf(repository);
    if (mayBePrefix && (await this.#addPrefix(repository).catch(() => false))) return;
    throw new SkillociError("registry-not-found", `${repository} has no version${range ? ` in ${range}` : ""}`, {
      hint: "Check the name, and log in if it is private. Name a tag that is no version, and end a prefix with /.",
    });
  }

  /** Repositories with no version are passed over. Tells whether any had one. */
  async #addPrefix(prefix: string): Promise<boolean> {
    const repositories = (await repositoriesUnder(prefix, this.#session, this.#options)).filter(
      (name) => name !== this.#own,
    );
    const found = await mapInParallel(repositories, REPOSITORIES_AT_ONCE, (repository) =>
      this.#attempt(repository, () => this.#addRepository({ repository })),
    );
    // One that failed has been reported already.
    return found.some((hasVersions) => hasVersions !== false);
  }

  /** Tells whether it has a version at all. */
  #addRepository(reference: Reference): Promise<boolean> {
    const { repository } = reference;
    return withSubsession(this.#session, this.#options, async (session) => {
      const tags = await tagsOf(reference, session);
      for (const tag of tags) {
        const release = await this.#attempt(`${repository}:${tag}`, () =>
          this.#reviewer.review(session, repository, tag),
        );
        if (release) this.#releases.set(`${repository}:${tag}`, release);
      }
      return tags.length > 0;
    });
  }

  async #attempt<Result>(reference: string, work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      this.leftOut.push({ reference, error: asSkillociError(error) });
      return undefined;
    }
  }
}
