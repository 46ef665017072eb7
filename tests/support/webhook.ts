import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const WEBHOOK_SECRET = 'b7c1-must-stay-out-of-the-store';

/**
 * A webhook on loopback. `answer` gets the number of tries so far, and gives `{ status, headers, body }`, "hang", "drop",
 * or nothing to accept the message.
 */
export async function startWebhook(answer = () => {}) {
  const [tries, messages] = [[], []];
  const server = createServer(async (request, response) => {
    const message = await json(request).catch(() => {});
    if (!message) return;
    const reply = answer(tries.push({ at: performance.now(), path: request.url, headers: request.headers, message }));
    if (reply === 'hang') return;
    if (reply === 'drop') return request.socket.destroy();
    if (!reply) messages.push(message);
    response.writeHead(reply?.status ?? 200, reply?.headers).end(reply?.body ?? 'ok');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/services/${WEBHOOK_SECRET}`;
  return { url, tries, messages, events: () => messages.map(({ event }) => event) };
}
