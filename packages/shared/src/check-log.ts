import * as z from 'zod';
import { blobJson } from './blob.ts';

const logEntrySchema = z.object({
  kind: z.enum(['command', 'stdin', 'stdout', 'stderr', 'read', 'wrote', 'reply', 'answer', 'reason']),
  /** How a command ended, a file's path, or what was fetched. */
  detail: z.string().optional(),
  /** Exactly as the check had it, with any white space at its ends. */
  text: z.string(),
});
export type LogEntry = z.infer<typeof logEntrySchema>;

/** What a failed check ran and read. It is kept apart from the result, which every report reads. */
const checkLogSchema = z.object({
  /** From 1. */
  step: z.int(),
  /** As the test names it. A group has one log for all its members. */
  check: z.string(),
  /** Oldest first. */
  entries: z.array(logEntrySchema),
  /** How many entries before those were dropped, to keep within the limit. */
  dropped: z.int(),
});
export type CheckLog = z.infer<typeof checkLogSchema>;

export function parseCheckLogs(blob: Uint8Array | undefined): CheckLog[] {
  return blob ? z.array(checkLogSchema).parse(blobJson(blob)) : [];
}
