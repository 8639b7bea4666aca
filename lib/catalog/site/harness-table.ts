import type { Component } from "../../harness/profile.ts";
import type { HarnessSupport, SupportLevel } from "./details.ts";
import { count, type Html, html } from "./html.ts";

const COLUMNS: readonly (readonly [Component, string])[] = [
  ["skills", "Skills"],
  ["commands", "Commands"],
  ["agents", "Subagents"],
  ["router", "Start-up text"],
  ["hooks", "Hooks"],
  ["mcpServers", "MCP servers"],
  ["workflows", "Workflows"],
  ["outputStyles", "Output styles"],
  ["rules", "Rules"],
  ["instructions", "Instructions"],
  ["languageServers", "Language servers"],
];
const WORDS: Readonly<Record<SupportLevel, string>> = {
  verified: "Yes",
  partial: "Partly",
  declared: "Untested",
  "observe-only": "No",
  unsupported: "No",
};

/** The harnesses that skilloci is tested with come first, and the others are folded away. */
export function harnessSection(harnesses: readonly HarnessSupport[]): Html {
  const tested = harnesses.filter(({ support }) => [...support.values()].includes("verified"));
  const others = harnesses.filter((harness) => !tested.includes(harness));
  const folded = html`<details><summary>${others.length} more, where none of this was tested</summary>${table(others)}</details>`;
  return html`<p class="note">A harness is the program that runs your agent. This is what each gets in a project.
“Yes” means that skilloci's tests saw that kind of part work there.</p>
${tested.length > 0 && table(tested)}${others.length > 0 && folded}`;
}

function table(harnesses: readonly HarnessSupport[]): Html {
  const columns = COLUMNS.filter(([component]) => harnesses[0]?.support.has(component));
  const rows = harnesses.map(({ title, support, notes }) => {
    const cells = columns.map(([component, heading]) => {
      const level = support.get(component) ?? "unsupported";
      return html`<td class="${level}" data-label="${heading}">${WORDS[level]}</td>`;
    });
    const isPartial = [...support.values()].includes("partial");
    const limits = html`<details${isPartial && " open"}><summary>${count(notes.length, "limit")}</summary><ul>${notes.map((note) => html`<li>${note}</li>`)}</ul></details>`;
    return html`<tr><th scope="row">${title}${notes.length > 0 && limits}</th>${cells}</tr>\n`;
  });
  return html`<div class="scroll"><table>
<thead><tr><th scope="col">Harness</th>${columns.map(([, heading]) => html`<th scope="col">${heading}</th>`)}</tr></thead>
<tbody>${rows}</tbody></table></div>`;
}
