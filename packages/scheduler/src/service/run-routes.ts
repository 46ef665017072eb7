// The routes that change which runs a scheduler's store has, and what it says about them.
import { Readable } from 'node:stream';
import { importBundle, pruneStore, readBundle, type Store, StoreResults } from '@evalfarm/results';
import { formatBytes, latePricesSchema, MAX, runEditSchema, UserError } from '@evalfarm/shared';
import { type Context, Hono } from 'hono';
import * as z from 'zod';
import { bodyOf, limitBody } from './request-body.ts';
import { slowReply } from './slow-reply.ts';

const deleteSchema = z.object({ runs: z.array(z.string()).min(1) });
const gcSchema = z.strictObject({ ageMs: z.number().min(0).optional(), dryRun: z.boolean().optional() });

export function runRoutes(store: Store): Hono {
  const results = new StoreResults(store);
  const limit = limitBody(MAX.requestBytes);
  return new Hono()
    .patch('/runs/:run', limit, async (c) =>
      c.json(await results.edit(c.req.param('run'), await bodyOf(c, runEditSchema))),
    )
    .delete('/runs/:run', (c) => slowReply(c, results.delete([c.req.param('run')])))
    .post('/runs/delete', limit, async (c) => slowReply(c, results.delete((await bodyOf(c, deleteSchema)).runs)))
    .post('/runs/:run/reprice', limit, async (c) => {
      const filled = results.reprice(c.req.param('run'), await bodyOf(c, latePricesSchema));
      return slowReply(
        c,
        filled.then((trials) => ({ trials })),
      );
    })
    .post('/gc', limit, async (c) => slowReply(c, pruneStore(store, await bodyOf(c, gcSchema))))
    .post('/import', async (c) => {
      const file = c.req.query('file') || 'an upload';
      const bundle = await receiveBundle(c, file);
      return slowReply(
        c,
        importBundle(store, bundle, file).finally(() => bundle[Symbol.dispose]()),
      );
    });
}

async function receiveBundle({ req }: Context, file: string): Promise<Store> {
  const tooLarge = new UserError(
    `${file} is over ${formatBytes(MAX.importBytes)}, which is the most that a scheduler takes.`,
  );
  if (Number(req.header('content-length')) > MAX.importBytes) throw tooLarge;
  const body = req.raw.body?.getReader();
  let bytes = 0;
  const next = async (): Promise<Uint8Array | undefined> => {
    const chunk = (await body?.read())?.value;
    bytes += chunk?.length ?? 0;
    if (bytes > MAX.importBytes) throw tooLarge;
    return chunk;
  };
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let chunk = await next(); chunk; chunk = await next()) yield chunk;
  }
  try {
    return await readBundle(Readable.from(chunks()), file, MAX.importUnpackedBytes);
  } catch (error) {
    // A client reads the answer only once it has sent everything.
    while (await next());
    throw error;
  }
}
