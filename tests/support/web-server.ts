import { once } from 'node:events';
import { createServer } from 'node:http';
import { onCleanUp } from './project.ts';

export async function startWebServer(text) {
  const hits = [];
  const server = createServer((request, response) => response.end(`${text}${hits.push(request.url) ? '' : '?'}\n`));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanUp(() => server.close());
  return { host: `127.0.0.1:${server.address().port}`, port: server.address().port, hits };
}
