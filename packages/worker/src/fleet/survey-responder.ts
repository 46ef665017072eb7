import { setMaxListeners } from 'node:events';
import { endpointHashOf, resolveModel } from '@evalfarm/models';
import {
  digestOf,
  messageOf,
  OWN_AGENT_VERSIONS,
  type RedisKeys,
  type Responder,
  responderSchema,
  SCORING_VERSION,
  SURVEY_FIELD,
  SURVEY_MS,
  type Survey,
  type SurveyReply,
  surveySchema,
  tryJson,
} from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import pLimit from 'p-limit';
import { fingerprintsOf } from '../images/fingerprints.ts';
import type { WorkerOptions } from '../worker.ts';
import { oncePerRun } from './once-per-run.ts';

const POLL_MS = 500;
const IMAGES_AT_ONCE = 8;

/** Tells a scheduler that wants to reuse trials what they would run with on this worker today. */
export class SurveyResponder {
  private readonly timer = setInterval(() => this.pollUnlessPending(), POLL_MS).unref();
  private readonly closing = new AbortController();
  private seen = new Set<string>();
  private isPolling = false;

  constructor(
    private readonly redis: Redis,
    private readonly keys: RedisKeys,
    private readonly options: WorkerOptions,
  ) {}

  close(): void {
    clearInterval(this.timer);
    this.closing.abort();
  }

  private pollUnlessPending(): void {
    if (this.isPolling) return;
    this.isPolling = true;
    const onError = (error: unknown): void => this.options.host.log.debug(`no survey: ${messageOf(error)}`);
    void this.redis
      .smembers(this.keys.surveys)
      .then((ids) => {
        for (const id of ids) if (!this.seen.has(id)) this.respond(id).catch(onError);
        this.seen = new Set(ids);
      }, onError)
      .finally(() => {
        this.isPolling = false;
      });
  }

  private async respond(id: string): Promise<void> {
    const { redis, keys } = this;
    const survey = surveySchema.safeParse(tryJson((await redis.hget(keys.survey(id), SURVEY_FIELD)) ?? '')).data;
    if (!survey) return;
    const reply = JSON.stringify(await this.replyTo(id, survey));
    // The scheduler may have stopped waiting, and then nothing else would remove the reply.
    await redis
      .multi()
      .hset(keys.survey(id), this.options.host.id, reply)
      .pexpire(keys.survey(id), 2 * SURVEY_MS)
      .exec();
  }

  private async replyTo(id: string, { images, models }: Survey): Promise<SurveyReply> {
    const { host } = this.options;
    const signal = AbortSignal.any([this.closing.signal, AbortSignal.timeout(SURVEY_MS)]);
    setMaxListeners(0, signal);
    const { platform, cpus } = host.engine.info;
    const reply: SurveyReply = {
      ...{ scoringVersion: SCORING_VERSION, agentVersions: OWN_AGENT_VERSIONS, platform, cpus },
      ...{ images: {}, responders: [], failures: [] },
    };
    await Promise.all([
      pLimit(IMAGES_AT_ONCE).map(images, async (name) => {
        reply.images[name] = signal.aborted ? [] : await fingerprintsOf(host, name, signal).catch(() => []);
      }),
      ...models.map((asked) =>
        this.call(id, asked, signal).then(
          (responder) => reply.responders.push(responder),
          (error) => reply.failures.push({ model: asked.model, message: messageOf(error) }),
        ),
      ),
    ]);
    return reply;
  }

  /** Workers that reach a model in the same way share one call. */
  private async call(id: string, asked: Survey['models'][number], signal: AbortSignal): Promise<Responder> {
    const { redis, keys } = this;
    const { config, env, farm } = this.options;
    const { provider, ...rest } = resolveModel(asked.model, config, env);
    const { identifyModel } = await import('@evalfarm/models/ask');
    const model = { id: asked.model, settings: asked.settings, sideModels: [], prices: {} };
    return oncePerRun(
      { redis, keys, run: id, slot: { signal, freeSlotDuring: (waiting) => waiting } },
      digestOf([asked, endpointHashOf(provider)]),
      responderSchema,
      () => identifyModel({ route: { provider, ...rest }, model, config, farm, signal, onWait() {} }, asked.protocol),
    );
  }
}
