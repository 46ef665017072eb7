import type { CheckContext } from '@evalfarm/shared';
import type { Assignment, HostCalls } from './messages.ts';

export type CallHost = <Method extends keyof HostCalls>(
  method: Method,
  ...args: Parameters<HostCalls[Method]>
) => ReturnType<HostCalls[Method]>;

const STATUSES_WITHOUT_BODY = [204, 205, 304];

/** For one check. `lastSeen` is the last of the agent's output that the check asked for, which is what it judged. */
export function createContext(
  facts: Assignment['facts'],
  call: CallHost,
): { context: CheckContext; lastSeen(): string } {
  const seen = { call: undefined as string | undefined, stdout: '', answer: '' };
  const context: CheckContext = {
    ...facts,
    get stdout() {
      seen.stdout = facts.stdout;
      return facts.stdout;
    },
    get answer() {
      seen.answer = facts.answer;
      return facts.answer;
    },

    async exec(command, options) {
      const result = await call('exec', command, options);
      seen.call = result.stdout;
      return result;
    },

    async read(path) {
      seen.call = await call('read', path);
      return seen.call;
    },

    write: (path, text) => call('write', path, text),

    async start(command, options) {
      const id = await call('start', command, options);
      return { stop: () => call('stop', id) };
    },

    async fetch(url, init) {
      const request = new Request(url, init);
      const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
      const reply = await call('fetch', request.url, request.method, { headers: [...request.headers], body });
      seen.call = new TextDecoder().decode(reply.body);
      return new Response(STATUSES_WITHOUT_BODY.includes(reply.status) ? null : reply.body, reply);
    },
  };
  return { context, lastSeen: () => seen.call ?? (seen.stdout || seen.answer) };
}
