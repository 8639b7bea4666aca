import type { Pi } from "./omp-hooks.ts";

declare const TEXT: string;

export default function addRouter(pi: Pi): void {
  // The same bundle at the other scope may have added the text already.
  pi.on("before_agent_start", ({ systemPrompt }) =>
    systemPrompt.includes(TEXT) ? undefined : { systemPrompt: `${systemPrompt}\n\n${TEXT}` },
  );
}
