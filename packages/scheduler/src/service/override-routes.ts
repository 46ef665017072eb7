// The routes that override verdicts and set tests aside. A form or a link on another site can send neither PUT nor DELETE.
import type { StoreResults } from '@evalfarm/results';
import { KiB, overrideRequestSchema, parseInput, setAsideRequestSchema } from '@evalfarm/shared';
import { Hono } from 'hono';
import * as z from 'zod';
import { bodyOf, limitBody } from './request-body.ts';

const MAX_BODY_BYTES = 256 * KiB;

/** These are strict, since a misspelt `check` would undo every override of the trial. */
const undoOverrideSchema = z.strictObject({ check: z.string().optional() });
const undoSetAsideSchema = z.strictObject({ test: z.string() });

export function overrideRoutes(results: StoreResults): Hono {
  const limit = limitBody(MAX_BODY_BYTES);
  return new Hono()
    .put('/trials/:trial/override', limit, async (c) =>
      c.json(await results.override(c.req.param('trial'), await bodyOf(c, overrideRequestSchema))),
    )
    .delete('/trials/:trial/override', async (c) => {
      const { check } = parseInput(undoOverrideSchema, c.req.query(), 'the query');
      return c.json(await results.undoOverride(c.req.param('trial'), check));
    })
    .put('/runs/:run/set-aside', limit, async (c) =>
      c.json(await results.setAside(c.req.param('run'), await bodyOf(c, setAsideRequestSchema))),
    )
    .delete('/runs/:run/set-aside', async (c) => {
      const { test } = parseInput(undoSetAsideSchema, c.req.query(), 'the query');
      return c.json(await results.undoSetAside(c.req.param('run'), test));
    });
}
