import * as z from 'zod';
import { hashOf } from './blob.ts';

/** What an image is built from. An older worker knows only `context`, so a test that uses more sets `jobVersion` to 3. */
export const buildSourceSchema = z.object({
  /** The hash of a gzipped tar. */
  context: z.string(),
  /** A path in the context. Default: `Dockerfile`. */
  dockerfile: z.string().optional(),
  /** The stage to build. Default: the last. */
  target: z.string().optional(),
  args: z.record(z.string(), z.string()).optional(),
});
export type BuildSource = z.infer<typeof buildSourceSchema>;

/** The same text for all sources that give the same build. For a context alone, that is the context's hash. */
export function buildHashOf({ context, dockerfile = 'Dockerfile', target = '', args = {} }: BuildSource): string {
  const sortedArgs = Object.entries(args).sort(([a], [b]) => (a < b ? -1 : 1));
  if (dockerfile === 'Dockerfile' && !target && sortedArgs.length === 0) return context;
  return hashOf(JSON.stringify([context, dockerfile, target, sortedArgs]));
}
