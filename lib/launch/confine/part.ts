import type { Access } from "../../bundle/access.ts";
import type { PartOfBundle } from "../spawn.ts";

/** A part that is about to start, and all that decides what it may reach. */
export interface ConfinedPart extends PartOfBundle {
  /** The bundle's key, for grants and denials. Absent for an install script. */
  readonly key?: string;
  /** It is started in a scratch folder, so nothing is worth keeping for a next start. */
  readonly isOneOff?: boolean;
  /** What it declares. */
  readonly access?: Access;
  /** Variables that it gets whatever they look like, or `all` where the caller has chosen them already. */
  readonly variables: readonly string[] | "all";
  /** What `.` means. */
  readonly project: string;
  /** The folders of its own code. */
  readonly code: readonly string[];
  /** The folder that is its to write in. */
  readonly data: string;
  /** Single files that it may read, such as the session's transcript. */
  readonly given?: readonly string[];
  /** A policy forbids starting it without the sandbox. */
  readonly needsSandbox?: boolean;
}
