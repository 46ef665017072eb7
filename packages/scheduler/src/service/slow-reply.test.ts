import { Hono } from 'hono';
import { expect, test } from 'vitest';
import { slowReply } from './slow-reply.ts';

test.each([
  ['its result', (work) => work.resolve({ done: 1 }), { done: 1 }],
  ['its failure', (work) => work.reject(new Error('full')), { error: 'full' }],
])('a reply to slow work starts early, and ends with %s', async (_what, end, expected) => {
  const work = {};
  const promise = new Promise((resolve, reject) => Object.assign(work, { resolve, reject }));
  const response = await new Hono().get('/', (context) => slowReply(context, promise, 1)).request('/');
  end(work);
  expect(await response.json()).toEqual(expected);
});
