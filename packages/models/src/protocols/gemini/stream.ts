interface GeminiReply {
  candidates?: { content?: { role?: string; parts?: object[] }; finishReason?: string }[];
}

/** The reply that an unstreamed call would have given. A stream that broke leaves it without a finish reason. */
export function assembleGemini(events: unknown[]): GeminiReply {
  const candidates = (events as GeminiReply[]).flatMap((event) => event.candidates?.[0] ?? []);
  const parts = candidates.flatMap(({ content }) => content?.parts ?? []);
  const finishReason = candidates.findLast((candidate) => candidate.finishReason)?.finishReason;
  // Usage comes as running totals, so the last event's value is kept.
  return {
    ...events.reduce<object>((all, event) => Object.assign(all, event), {}),
    candidates: [{ content: { role: 'model', parts }, finishReason }],
  };
}
