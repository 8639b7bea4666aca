import { remarksOf } from "../lib/resolve/review.ts";
import type { Question } from "../lib/sync/gate/questions.ts";
import { capabilityLines, reasonsOf } from "../lib/sync/gate/reasons.ts";
import { diffReport } from "./diff-report.ts";
import type { Terminal } from "./terminal.ts";

/** Shows all that needs a yes, and asks once. */
export async function askGate(terminal: Terminal, questions: readonly Question[]): Promise<boolean> {
  const reviews = questions.flatMap(({ review }) => review ?? []);
  const remarks = [...reviews.flatMap(remarksOf), ...questions.flatMap(reasonsOf)];
  const news = await Promise.all(questions.map(capabilityLines));
  terminal.tell([...reviews.flatMap(({ diff }) => [...diffReport(diff), ""]), ...remarks, ...news.flat()]);
  if (questions.some(({ capabilities, misplaced }) => capabilities || misplaced))
    return terminal.confirm("Its skills, hooks and servers will run as you. Install?");
  return terminal.confirm(remarks.length > 0 ? "Accept these changes?" : "Accept these new capabilities?");
}
