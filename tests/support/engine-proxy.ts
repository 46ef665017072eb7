import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { onCleanUp } from './project.ts';

const ENGINE = process.env.DOCKER_HOST?.replace('unix://', '') ?? '/var/run/docker.sock';
const FAILURE = 'HTTP/1.1 500 Internal Server Error\r\nconnection: close\r\n\r\n{"message":"made to fail"}';

/**
 * Stands between a project and the real engine. `decide` sees what is sent, and may say 'swallow' or 'fail'.
 * `cuts` sees how many bytes a connection has brought back, and may end it.
 */
export async function proxyEngine(project, decide, cuts = () => false) {
  const server = createServer({ allowHalfOpen: true }, (client) => {
    const engine = connect({ path: ENGINE, allowHalfOpen: true });
    engine.on('error', () => client.destroy()).pipe(client);
    client.on('error', () => engine.destroy()).on('end', () => engine.end());
    engine.on('data', () => cuts(engine.bytesRead) && engine.destroy(new Error('cut')));
    client.on('data', (chunk) => {
      const decision = decide(chunk.toString('latin1'));
      if (decision === 'fail') client.end(FAILURE);
      if (decision) engine.destroy();
      else engine.write(chunk);
    });
  });
  const socket = join(project.dir, 'engine.sock');
  await once(server.listen(socket), 'listening');
  onCleanUp(() => server.close());
  project.env.DOCKER_HOST = `unix://${socket}`;
}
