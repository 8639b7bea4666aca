import { mayBeSlow, testInSteps } from "./slow-patterns.ts";

/** Nothing, when the text is no regular expression. */
export function compiled(pattern: string): RegExp | undefined {
  try {
    return new RegExp(pattern);
  } catch {
    return undefined;
  }
}

/** For a pattern that somebody else wrote, which must not stall us. Nothing, when it is no regular expression. */
export function testPattern(pattern: string, text: string): boolean | undefined {
  const expression = compiled(pattern);
  return expression && (mayBeSlow(pattern) ? testInSteps(pattern, text) : expression.test(text));
}
