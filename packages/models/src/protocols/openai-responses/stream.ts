interface ResponsesReply {
  status?: string;
  output: object[];
}

interface StreamEvent {
  type?: string;
  item?: object;
  response?: ResponsesReply;
}

/** The reply that an unstreamed call would have given. A stream that broke leaves it "in_progress". */
export function assembleResponse(events: unknown[]): ResponsesReply {
  const all = events as StreamEvent[];
  const last = all.findLast(({ response }) => response)?.response;
  // Some servers leave the items out of the last event, having sent each before.
  const done = all.flatMap(({ type, item }) => (type === 'response.output_item.done' && item ? [item] : []));
  return { ...last, output: last?.output?.length ? last.output : done };
}
