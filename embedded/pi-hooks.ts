import addSharedHooks, { type Pi, run } from "./omp-hooks.ts";

declare const ID: string;

export default function addHooks(pi: Pi): void {
  addSharedHooks(pi);
  let stop_hook_active = false;
  pi.on("input", async (event, session) => {
    stop_hook_active = false;
    const { denied, text } = await run("prompt", session, { prompt: event.text });
    if (text) pi.sendMessage({ customType: ID, content: text, display: false }, { deliverAs: "nextTurn" });
    if (denied) session.ui.notify(denied, "error");
    return { action: denied ? "handled" : "continue" };
  });
  pi.on("agent_before_settle", async ({ entries }, session) => {
    const { denied } = await run("stop", session, { stop_hook_active });
    if (!denied) return undefined;
    stop_hook_active = true;
    const reason = { type: "custom_message", customType: ID, content: denied, display: true };
    return { entries: [...entries, reason], continue: true };
  });
}
