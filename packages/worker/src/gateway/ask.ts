import { setTimeout as sleep } from 'node:timers/promises';
import { type ModelRoute, type ModelSpec, type ProtocolName, UserError } from '@evalfarm/shared';
import { EnvHttpProxyAgent } from 'undici';
import { DIALECTS } from '../guest/builtin/dialects/index.ts';
import { describeRefusal, exchange, type HttpRequest } from './exchange.ts';
import { PROTOCOLS } from './protocols/index.ts';
import { merged, type Reply } from './protocols/protocol.ts';
import { readStream, readWhole } from './read-reply.ts';

export interface Question {
  route: ModelRoute;
  model: ModelSpec;
  system: string;
  prompt: string;
  onRetry(reason: string): void;
}

const TRIES = 5;
const LONGEST_WAIT_MS = 60_000;
const CALL_TIMEOUT_MS = 15 * 60_000;

function requestOf(name: ProtocolName, { route, model, system, prompt }: Question): HttpRequest {
  const [dialect, protocol] = [DIALECTS[name], PROTOCOLS[name]];
  const conversation = { model: route.name, system, tools: [], messages: [dialect.prompt(prompt)] };
  const { tools: _, ...request } = dialect.request(conversation) as Record<string, unknown>;
  const { pathname, search } = new URL(dialect.path(route.name), 'http://gateway');
  return {
    url: new URL(search, protocol.url(route.provider, route.name, pathname)),
    headers: {
      ...dialect.headers,
      ...(route.key && protocol.authorize(route.key)),
      'content-type': 'application/json',
    },
    body: JSON.stringify(merged(request, protocol.settings(model.settings, request, route.provider))),
  };
}

/** One call with no tools, from this process and for no trial. It waits out what may pass, for a while. */
export async function askModel(question: Question): Promise<Reply> {
  const { provider, key } = question.route;
  const name = provider.protocols[0] as ProtocolName;
  const protocol = PROTOCOLS[name];
  const http = new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0 });
  await using _closing = { [Symbol.asyncDispose]: () => http.destroy() };
  for (let tries = 1; ; tries++) {
    const answer = await exchange(http, requestOf(name, question), key, AbortSignal.timeout(CALL_TIMEOUT_MS)).catch(
      () => {
        throw new UserError(`${provider.name} did not answer in time.`);
      },
    );
    let [trouble, waitMs, mayPass] = ['', 250 * 2 ** tries, true];
    if (answer.kind === 'reply') {
      const { reply, breakage } = await (answer.isStream ? readStream : readWhole)(protocol, answer);
      if (!breakage) return reply;
      trouble = `${provider.name} broke off: ${breakage}`;
    } else {
      trouble = describeRefusal(provider.name, answer);
      waitMs = answer.waitMs ?? waitMs;
      mayPass = answer.kind === 'busy' || answer.kind === 'outage';
    }
    if (!mayPass || tries === TRIES || waitMs > LONGEST_WAIT_MS) throw new UserError(trouble);
    question.onRetry(trouble);
    await sleep(waitMs);
  }
}
