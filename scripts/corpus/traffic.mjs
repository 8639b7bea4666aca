// How Claude Code introduces a hook's words to the model. They end with the reminder, or with that part of the message.
const FROM_A_HOOK =
  /^(?:<system-reminder>\n)?[A-Z]\w+(?::\S+)? hook (?:success|additional context|blocking error|error|feedback)\b.*?:\s(.*?)(?=<\/system-reminder>|\n(?:text|tool_result|user|assistant|system|ephemeral)$)/gms;

/** Where two sessions differ in what hooks told the model and in which servers connected. */
export function compareSessions(native, installed) {
  const [atHome, here] = [hookLines(native.sent), hookLines(installed.sent)];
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

function hookLines(sent) {
  const lines = [...sent.matchAll(FROM_A_HOOK)].flatMap(([, words]) => steady(words).split("\n"));
  return [...new Set(lines.map((line) => line.trim()).filter(Boolean))];
}

/** Without what differs between any two sessions: folders, times and ids, and the command that a refusal quotes. */
function steady(text) {
  return text
    .replace(/(?<=hook error: )\[.*?\]: |^\[.*?\]: /gm, "")
    .replace(/(?<![\w.])(?:\/[\w.@+-]+){2,}/g, "PATH")
    .replace(/\b[\da-f-]*\d[\da-f-]*\b|\d+/g, "0");
}
