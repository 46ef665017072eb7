import type { CheckContext } from '@evalfarm/shared';
import type { Assignment, HostCalls } from './messages.ts';

export type CallHost = <Method extends keyof HostCalls>(
  method: Method,
  ...args: Parameters<HostCalls[Method]>
) => ReturnType<HostCalls[Method]>;

const STATUSES_WITHOUT_BODY = [204, 205, 304];

export function createContext(facts: Assignment['facts'], call: CallHost): CheckContext {
  return {
    ...facts,
    exec: (command, options) => call('exec', command, options),
    read: (path) => call('read', path),
    write: (path, text) => call('write', path, text),

    async start(command, options) {
      const id = await call('start', command, options);
      return { stop: () => call('stop', id) };
    },

    async fetch(url, init) {
      const request = new Request(url, init);
      const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
      const reply = await call('fetch', request.url, request.method, { headers: [...request.headers], body });
      return new Response(STATUSES_WITHOUT_BODY.includes(reply.status) ? null : reply.body, reply);
    },
  };
}
