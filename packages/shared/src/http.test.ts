import { Hono } from 'hono';
import { expect, test } from 'vitest';
import { parseEndpoint, serveHttp } from './http.ts';
import { createLogger } from './logger.ts';

const TOKEN = 'a-token-of-some-length';

test('the token is read in every form that HTTP allows, and a browser without it gets a page', async () => {
  const routes = new Hono().all('/', (context) => context.text('ok'));
  using server = await serveHttp(parseEndpoint('0', TOKEN), { log: createLogger('silent'), routes });
  const statusOf = async (method, authorization) =>
    (await fetch(server.url, { method, headers: { authorization } })).status;
  const basic = `Basic ${btoa(`anyone:${TOKEN}`)}`;
  expect(await statusOf('HEAD', basic)).toBe(200);
  expect(await statusOf('POST', `bearer ${TOKEN}`)).toBe(200);
  expect(await statusOf('POST', basic)).toBe(401);
  expect(await statusOf('HEAD', `bearer ${TOKEN.toUpperCase()}`)).toBe(401);

  const page = await fetch(server.url, { headers: { accept: 'text/html,*/*' } });
  expect(page.status).toBe(401);
  expect(page.headers.get('www-authenticate')).toMatch(/^Basic/);
  expect(await page.text()).toContain('<h1>The token is missing or wrong</h1>');
  expect(await (await fetch(server.url)).json()).toEqual({ error: expect.stringContaining('missing or wrong') });
});

test.each([`${TOKEN}é`, `${TOKEN}\n`, `${TOKEN} `])(
  'a server refuses the token %j, which no client can send',
  (token) => {
    expect(() => parseEndpoint('0', token)).toThrow('EVALFARM_TOKEN holds a line break, a non-ASCII character');
  },
);
