// The tables in docs/reference/test-results.md hold what was seen. UPDATE_TABLE=1 writes it there.
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

const MANUAL = resolve(import.meta.dirname, "../../docs/reference/test-results.md");

/** The line of the table of guards for the same harness, form and folder. */
export function documentedSession(seen) {
  const isSame = (row) => row.slice(0, 3).join() === seen.slice(0, 3).join();
  const rows = table("guards", ([head, rule, ...body]) => [
    head,
    rule,
    ...[...body.filter((row) => !isSame(row)), seen].sort((a, b) => a.join().localeCompare(b.join(), "en")),
  ]);
  return rows.find(isSame);
}

/** One harness's cell in the line of a dialect. */
export function documentedDialect(dialect, harness, seen) {
  const withCell = (row, at) => (row[0] === dialect ? row.with(at, seen) : row);
  const rows = table("dialects", (all) => all.map((row) => withCell(row, all[0].indexOf(harness))));
  return rows.find(([first]) => first === dialect)[rows[0].indexOf(harness)];
}

function table(name, update) {
  const mark = `<!-- ${name} -->`;
  const [head, text, tail] = readFileSync(MANUAL, "utf8").split(mark);
  const rows = text.match(/^\|.*/gm).map((line) =>
    line
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
  if (!process.env.UPDATE_TABLE) return rows;
  const updated = update(rows);
  const lines = updated.map((row) => `| ${row.join(" | ")} |`);
  writeFileSync(MANUAL, [head, `\n\n${lines.join("\n")}\n\n`, tail].join(mark));
  return updated;
}
