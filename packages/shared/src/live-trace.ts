// While an attempt runs, its worker sends what has changed in its trace. The pieces are all that is left if the worker dies.
import * as z from 'zod';
import { messageSchema, traceSchema } from './trace.ts';

const liveTraceSchema = traceSchema.extend({
  /** The new messages of a call that the model has yet to answer, such as the output of the last command. */
  unanswered: z.array(messageSchema),
});
export type LiveTrace = z.infer<typeof liveTraceSchema>;

export const LIVE_TRACE_LISTS = liveTraceSchema.keyof().options;

/** `items` replace all of a list from the position `from` on. */
function changeOf<Items extends z.ZodType>(items: Items): z.ZodOptional<z.ZodObject<{ from: z.ZodInt; items: Items }>> {
  return z.object({ from: z.int().min(0), items }).optional();
}

const { turns, sideCalls, acts, unanswered } = liveTraceSchema.shape;

export const traceChangesSchema = z.object({
  turns: changeOf(turns),
  sideCalls: changeOf(sideCalls),
  acts: changeOf(acts),
  unanswered: changeOf(unanswered),
});
export type TraceChanges = z.infer<typeof traceChangesSchema>;

export const tracePieceSchema = z.object({
  trial: z.string(),
  attempt: z.string(),
  worker: z.string(),
  startedAt: z.number(),
  seq: z.int(),
  changes: traceChangesSchema,
});
export type TracePiece = z.infer<typeof tracePieceSchema>;

export function emptyLiveTrace(): LiveTrace {
  return { turns: [], sideCalls: [], acts: [], unanswered: [] };
}

export function applyTraceChanges(trace: LiveTrace, changes: TraceChanges): void {
  for (const name of LIVE_TRACE_LISTS) {
    const [list, change]: [unknown[], TraceChanges[typeof name]] = [trace[name], changes[name]];
    if (!change) continue;
    list.splice(change.from);
    for (const item of change.items) list.push(item);
  }
}
