// An attempt's two models: the agent's, and the judge.
import { commonProtocol, endpointHashOf } from '@evalfarm/models';
import { preflight } from '@evalfarm/models/chat';
import {
  createModelAccess,
  type ModelAccess,
  type ModelAccessOptions,
  RunState,
  respondersOf,
} from '@evalfarm/models/gateway';
import {
  CutOff,
  Fault,
  hashOf,
  type ModelSettings,
  type ModelSpec,
  modelLabel,
  patienceFor,
  type Responder,
  responderSchema,
  runsInWorker,
  type TrialJob,
} from '@evalfarm/shared';
import * as z from 'zod';
import type { Slot } from '../fleet/dispatcher.ts';
import { oncePerRun } from '../fleet/once-per-run.ts';
import type { AttemptResources } from './run-attempt.ts';

const preflightSchema = z.object({
  verdict: z.string(),
  message: z.string().optional(),
  responders: z.array(responderSchema).optional(),
});

export class TrialModels {
  private preflightResponders: Responder[] = [];
  private agent: ModelAccess | undefined;
  private judge: ModelAccess | undefined;

  constructor(
    private readonly job: TrialJob,
    private readonly resources: AttemptResources,
    private readonly slot: Slot,
  ) {}

  /** Throws if the small call, which one trial of the run makes for each model, shows that the trial cannot work. */
  async assertUsable(): Promise<void> {
    const { agent, model, judge, source } = this.job;
    // A regrade pays for no agent, so its judge's first call does as well.
    if (source) return;
    if (judge) {
      // Each worker tries the judge, since a wrong key found later would cost the agent's work.
      await this.preflight(this.judgeOptions(judge), true, this.resources.workerId).catch((error) => {
        if (!(error instanceof Fault) || error instanceof CutOff) throw error;
        throw new Fault(
          'provider',
          `the judge ${modelLabel(judge.id, judge.settings)} cannot be used: ${error.message}`,
          false,
        );
      });
    }
    if (!model) return;
    const options = this.agentOptions(model);
    const { route } = options;
    const protocol = commonProtocol(route.provider, agent.kind === 'command' ? agent.protocols : undefined);
    const provider = { ...route.provider, protocols: protocol ? [protocol] : route.provider.protocols };
    const responders = await this.preflight({ ...options, route: { ...route, provider } }, runsInWorker(agent));
    this.preflightResponders = responders.map((one) => ({ ...one, endpoint: endpointHashOf(route.provider) }));
  }

  /** Who answered the agent and the judge. For an agent that got no reply, it is who answered the small call. */
  responders(): Record<'agent' | 'judge', Responder[]> {
    const [agent = [], judge = []] = [this.agent, this.judge].map((access) => access && respondersOf(access));
    return { agent: agent.length > 0 ? agent : this.preflightResponders, judge };
  }

  async openAgentModel(model: ModelSpec, rules: Partial<ModelAccessOptions>): Promise<ModelAccess> {
    this.agent = await createModelAccess({ ...this.agentOptions(model), ...rules });
    return this.agent;
  }

  async openJudge(judge: ModelSpec, onSpend: ModelAccessOptions['onSpend']): Promise<ModelAccess> {
    const options = { ...this.judgeOptions(judge), onSpend };
    // Leaving the trial to another worker would throw the agent's work away, unless that is stored already.
    this.judge = await createModelAccess(this.job.source ? options : { ...options, declineModel: async () => false });
    return this.judge;
  }

  private agentOptions(model: ModelSpec): ModelAccessOptions {
    const { redis, keys, http, routeOf, throttleOf, declineModel } = this.resources;
    const route = routeOf(model.id);
    return {
      route,
      model,
      http,
      throttleOf: (name) => throttleOf(`${route.provider.name}/${name}`),
      runState: new RunState(redis, keys, this.job.run, model.id),
      declineModel: (reason) => declineModel(model.id, reason),
      freeSlotDuring: this.slot.freeSlotDuring,
    };
  }

  private judgeOptions(judge: ModelSpec): ModelAccessOptions {
    const { redis, keys, throttleOf } = this.resources;
    const runState = new RunState(redis, keys, this.job.run, judge.id);
    return {
      ...this.agentOptions(judge),
      // The scheduler gives up on a paused model only when the run is idle, which it is not while agents finish work.
      freeSlotDuring: async (waiting) => {
        await this.slot.freeSlotDuring(waiting);
        const pause = await throttleOf(judge.id).currentPause();
        if (pause && Date.now() - pause.since >= patienceFor(pause, await runState.patienceMs()))
          throw new Fault('provider', pause.message, false);
      },
    };
  }

  /** `isOwnClient` says that the trial's calls are written by the same client as the small one. */
  private async preflight(options: ModelAccessOptions, isOwnClient: boolean, worker?: string): Promise<Responder[]> {
    const { redis, keys } = this.resources;
    const { signal, freeSlotDuring } = this.slot;
    const { model, route } = options;
    // Only a model that is held up frees the slot, or a worker would start with more trials than it has slots.
    let isHeldUp = false;
    const wait = async (waiting: Promise<void>): Promise<void> => {
      await (isHeldUp ? freeSlotDuring(waiting) : waiting);
      isHeldUp = (await redis.exists(keys.waiting(model.id))) > 0;
    };
    let access: ModelAccess | undefined;
    const open = async (settings: ModelSettings): Promise<ModelAccess> => {
      access = await createModelAccess({ ...options, model: { ...model, settings } });
      return access;
    };
    const {
      verdict,
      message = '',
      responders = [],
    } = await oncePerRun(
      { redis, keys, run: this.job.run, slot: { signal, freeSlotDuring: wait } },
      hashOf(JSON.stringify([model.id, model.settings, route.provider.protocols[0], worker])),
      preflightSchema,
      async () => ({ ...(await preflight(model.settings, open, signal)), responders: access && respondersOf(access) }),
    );
    if (verdict === 'bad-setting' || (verdict === 'bad-request' && isOwnClient))
      throw new Fault('provider', message, false);
    return responders;
  }
}
