import type { Question } from "./questions.ts";

/** Why a bundle needs a yes, beside what its review lists. */
export function reasonsOf({
  name,
  newSigner,
  review,
  lostGuards = [],
  misplaced,
  getsSecrets,
  newPatches = {},
}: Question): string[] {
  const signed = newSigner?.signer ? `signed by ${newSigner.signer}` : "UNSIGNED";
  const reasons = [
    ...(newSigner
      ? [`${name}, from ${newSigner.repository}, ${signed}, is a source that you have not accepted before`]
      : []),
    ...(getsSecrets ? [`${name} would get the secrets that you set with \`skilloci config\``] : []),
    ...lostGuards.map((guard) => `${name}: the required guard ${guard} would go, or see fewer calls`),
    ...(misplaced
      ? [
          `${misplaced.repository} holds a bundle that ${misplaced.claim}, so it may have been copied there from elsewhere`,
        ]
      : []),
    ...Object.entries(newPatches).flatMap(([part, text]) => [
      `${name}: ${part} has an UNSIGNED patch that you have not accepted before`,
      ...text
        .trimEnd()
        .split("\n")
        .map((line) => `  ${line}`),
    ]),
  ];
  return reasons.length > 0 || review ? reasons : [`${name} is a bundle that you have not accepted before`];
}

/** All that a bundle can do, where it is new to this user. */
export async function capabilityLines({ name, capabilities }: Question): Promise<string[]> {
  if (!capabilities) return [];
  const { changeLines } = await import("../../bundle/capabilities/review.ts");
  const added = (await capabilities()).list;
  return changeLines({ added, changed: [], removed: [], loosened: [] }).map((line) => `${name}: ${line}`);
}

/** For the one line of `pull --auto`. That may reach the model, so it quotes nothing that a branch wrote but the name. */
export function leftAsItIs({ name, review, newPatches, lostGuards = [] }: Question): string {
  const why =
    lostGuards.length > 0
      ? `the lockfile would take away its required guard ${lostGuards.join(", ")}`
      : newPatches
        ? "it has a patch that is new to you"
        : review
          ? "the lockfile asks for more than you accepted"
          : "its signer, source or name is new to you";
  return `${name} was left as it is, because ${why}`;
}
