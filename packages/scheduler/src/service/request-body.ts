import { formatBytes, parseInput, tryJson } from '@evalfarm/shared';
import type { Context, MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type * as z from 'zod';

export function limitBody(maxSize: number): MiddlewareHandler {
  const error = `The request is over ${formatBytes(maxSize)}.`;
  return bodyLimit({ maxSize, onError: (context) => context.json({ error }, 413) });
}

export async function bodyOf<Schema extends z.ZodType>(context: Context, schema: Schema): Promise<z.output<Schema>> {
  return parseInput(schema, tryJson(await context.req.text()), 'the JSON of the request');
}
