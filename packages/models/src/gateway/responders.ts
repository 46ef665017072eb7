import type { Responder } from '@evalfarm/shared';
import { endpointHashOf } from '../endpoints/endpoint-hash.ts';
import type { ModelAccess } from './model-access.ts';

const MAX_ID_CHARS = 200;

interface NamesModel {
  model?: unknown;
  modelVersion?: unknown;
  message?: NamesModel | null;
  response?: NamesModel | null;
}

/** The model that a reply, or one event of a stream, says it is from, in any of the protocols. */
export function modelIdIn(body: unknown): string | undefined {
  const { model, modelVersion, message, response } = (body ?? {}) as NamesModel;
  const id = [model, modelVersion, message?.model, response?.model].find((one) => typeof one === 'string' && one);
  return (id as string | undefined)?.slice(0, MAX_ID_CHARS);
}

/** Who has answered the calls so far. */
export function respondersOf({ route: { provider }, recorder }: ModelAccess): Responder[] {
  return [...recorder.responders.values()].map(({ model, protocol, id }) => ({
    model: `${provider.name}/${model}`,
    protocol,
    endpoint: endpointHashOf(provider),
    id,
    scripted: recorder.scripted,
  }));
}
