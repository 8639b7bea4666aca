/** The fields of a hook's JSON answer that can reach the model. */
const FOR_THE_MODEL = ["additionalContext", "permissionDecisionReason", "reason"];

/** Where two sessions differ in what hooks told the model and in which servers connected. */
export function compareSessions(native, installed) {
  const [atHome, here] = [hookLines(native), hookLines(installed)];
  const lacking = (lines, { sent }) => {
    const text = steady(sent);
    return lines.filter((line) => !text.includes(line));
  };
  const summary = (what, lines) =>
    lines.length > 0 ? [`hooks send ${lines.length} line(s) ${what}, such as: ${lines[0].slice(0, 200)}`] : [];
  const isConnected = (name) => [name, name.split(":").at(-1)].some((one) => installed.connected.includes(one));
  return {
    hookLines: atHome.length,
    connected: native.connected.length,
    differences: [
      ...summary("only natively", lacking(atHome, installed)),
      ...summary("only after pull", lacking(here, native)),
      ...native.connected.filter((name) => !isConnected(name)).map((name) => `server ${name} connects only natively`),
    ],
  };
}

/** The lines that hooks printed and the model was sent. */
function hookLines({ printed, sent }) {
  const text = steady(sent);
  const lines = printed.flatMap(wordsIn).flatMap((words) => steady(words).split("\n"));
  return [...new Set(lines.map((line) => line.trim()))].filter((line) => line && text.includes(line));
}

function wordsIn(output) {
  try {
    const answer = JSON.parse(output);
    return FOR_THE_MODEL.flatMap((key) => answer.hookSpecificOutput?.[key] ?? answer[key] ?? []).map(String);
  } catch {
    return [output];
  }
}

/** Without what differs between any two sessions: folders, times and ids. */
function steady(text) {
  return text.replace(/(?<![\w.])(?:\/[\w.@+-]+){2,}/g, "PATH").replace(/\b[\da-f-]*\d[\da-f-]*\b|\d+/g, "0");
}
