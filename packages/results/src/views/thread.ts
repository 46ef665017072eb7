// The entry point of the worker thread that computes views. It answers the messages that thread-client.ts sends.
import { parentPort, workerData } from 'node:worker_threads';
import { createLogger } from '@evalfarm/shared';
import { withErrorHandlers } from '@evalfarm/shared/http';
import { Store } from '../store/store.ts';
import { viewRoutes } from './routes.ts';
import { searchRoutes } from './search.ts';
import type { ViewRequest } from './thread-client.ts';

const log = createLogger('error', (line) => parentPort?.postMessage(line));
const store = Store.open(workerData);
const app = withErrorHandlers(viewRoutes(store).route('/', searchRoutes(store)), log);

parentPort?.on('message', async (request: ViewRequest | null) => {
  if (!request) return parentPort?.close();
  const response = await app.request(request.url);
  parentPort?.postMessage({ id: request.id, status: response.status, body: await response.text() });
});
