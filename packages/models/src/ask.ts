// Model calls outside any run. They go through a gateway like any other, with the same retries and rate limits.
import {
  type Config,
  type FarmAddress,
  Fault,
  type ModelSettings,
  type ModelSpec,
  openRedis,
  type ProtocolName,
  RedisKeys,
  type Responder,
  type Turn,
  UserError,
} from '@evalfarm/shared';
import { askOnce } from './chat/ask-once.ts';
import { createModelAccess, type ModelAccess } from './gateway/model-access.ts';
import { providerHttpClient } from './gateway/provider-call.ts';
import { respondersOf } from './gateway/responders.ts';
import { PREFLIGHT_PROMPT, preflight } from './preflight.ts';
import type { ModelRoute } from './providers.ts';
import { Throttle } from './rate-limits/throttle.ts';

export interface Caller {
  route: ModelRoute;
  model: ModelSpec;
  config: Config;
  /** The farm whose Redis holds the rate limits. */
  farm: FarmAddress;
  /** Called when the call has to wait, such as for a rate limit or a retry. */
  onWait(reason: string): void;
  signal?: AbortSignal;
}

const TOOL_PROMPT = 'Use the tool to find out what is in box number 7.';
const TOOL = {
  name: 'open_box',
  description: 'Says what a box holds.',
  parameters: { type: 'object', properties: { number: { type: 'integer' } }, required: ['number'] },
};

/** Calls the model with no tools. */
export function askModel(
  question: Caller & { system: string; prompt: string },
): Promise<{ text: string; turns: Turn[] }> {
  return withModel(question, async (open) => {
    const access = await open(question.model.settings);
    const { text } = await askOnce({ ...question, ...access });
    return { text, turns: access.recorder.calls().turns };
  });
}

/** Throws unless the model answers. `toolProblem` says why it is of no use to an agent with tools, if it is not. */
export function tryModel(caller: Caller): Promise<{ toolProblem?: string }> {
  const { model, signal } = caller;
  return withModel(caller, async (open) => {
    const result = await preflight(model.settings, open, signal);
    if (result.verdict !== 'answered') throw new UserError(result.message);
    return askOnce({ ...(await open(model.settings)), prompt: TOOL_PROMPT, tools: [TOOL], signal }).then(
      ({ calls }) => (calls.length > 0 ? {} : { toolProblem: 'it replied in text when asked to call one' }),
      (error) => (error instanceof Fault ? { toolProblem: error.message } : Promise.reject(error)),
    );
  });
}

/** Makes one small call, to see who answers for the model's name today. A failure does not pause the model for others. */
export function identifyModel(caller: Caller, protocol: ProtocolName): Promise<Responder> {
  const { route, model, signal } = caller;
  const overProtocol = { ...route, provider: { ...route.provider, protocols: [protocol] } };
  if (!route.provider.protocols.includes(protocol))
    throw new UserError(`${route.provider.name} no longer speaks ${protocol}`);
  return withModel({ ...caller, route: overProtocol, declinesModel: true }, async (open) => {
    const access = await open(model.settings);
    await askOnce({ ...access, prompt: PREFLIGHT_PROMPT, signal });
    return respondersOf({ ...access, route })[0] as Responder;
  });
}

/** Where a run would pause the model and wait for it, this throws a UserError. */
async function withModel<Result>(
  { route, model, config, farm, onWait, declinesModel = false }: Caller & { declinesModel?: boolean },
  use: (open: (settings: ModelSettings) => Promise<ModelAccess>) => Promise<Result>,
): Promise<Result> {
  const redis = await openRedis(farm.url);
  const http = providerHttpClient();
  const throttle = new Throttle(redis, new RedisKeys(farm.prefix), model.id, route.provider, config);
  let lastReason: string | undefined;
  const open = (settings: ModelSettings): Promise<ModelAccess> =>
    createModelAccess({
      route,
      model: { ...model, settings },
      http,
      throttleOf: () => throttle,
      runState: {
        async reasonToStop() {
          const pause = await throttle.currentPause();
          return pause && new Fault('provider', pause.message, false);
        },
      },
      declineModel: async () => declinesModel,
      freeSlotDuring(waiting, reason) {
        if (reason !== lastReason) onWait(reason);
        lastReason = reason;
        return waiting;
      },
    });
  try {
    return await use(open);
  } catch (error) {
    throw error instanceof Fault ? new UserError(error.message) : error;
  } finally {
    redis.disconnect();
    await http.destroy();
  }
}
