import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { tryJson } from '@evalfarm/shared/text';
import { createParser } from 'eventsource-parser';
import type { Dialect } from './dialects.ts';

const TRIES = 3;

/** One model call. The gateway waits out refusals, so only a reply that broke off is tried again here. */
export async function callModel(url: string, dialect: Dialect, body: object): Promise<unknown> {
  for (let tries = 1; ; tries++) {
    const answer = await post(url + dialect.path, dialect.headers, JSON.stringify(body)).catch((error) => {
      if (tries === TRIES) throw error;
    });
    if (!answer) continue;
    const { statusCode, headers } = answer.response;
    if (statusCode !== 200) throw new Error(`the model call failed with HTTP ${statusCode}: ${answer.body}`);
    if (!headers['content-type']?.startsWith('text/event-stream')) return JSON.parse(answer.body);
    const events: unknown[] = [];
    createParser({ onEvent: ({ data }) => events.push(tryJson(data) ?? {}) }).feed(answer.body);
    return dialect.assemble(events);
  }
}

// Node's fetch would add its own timeouts, and the time to load it to every trial.
async function post(
  url: string,
  headers: Record<string, string>,
  body: string,
): Promise<{ response: IncomingMessage; body: string }> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method: 'POST', headers: { ...headers, 'content-type': 'application/json' } }, resolve)
      .on('error', reject)
      .end(body);
  });
  return { response, body: await text(response) };
}
