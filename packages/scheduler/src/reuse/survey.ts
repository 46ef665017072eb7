// Asks a farm's workers what a trial would run with today.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type FarmAddress,
  listWorkers,
  openRedis,
  RedisKeys,
  SURVEY_FIELD,
  SURVEY_MS,
  type Survey,
  type SurveyReply,
  surveyReplySchema,
  timerMs,
  tryJson,
  UserError,
} from '@evalfarm/shared';
import type { Redis } from 'ioredis';

/** Returns the reply of each worker that gave one, and throws if none did. */
export type Surveyor = (survey: Survey) => Promise<SurveyReply[]>;

const POLL_MS = 100;
/** Workers are often started together with the run. */
const JOIN_MS = timerMs('workerJoin', 30_000);
const REPLY_MS = SURVEY_MS + 10_000;
const CLEAN_UP_MS = 1000;

export async function surveyFarm({ url, prefix }: FarmAddress, survey: Survey): Promise<SurveyReply[]> {
  const [redis, keys, id] = [await openRedis(url), new RedisKeys(prefix), randomUUID()];
  // A command to a Redis that has died never returns.
  const noReplies = sleep(JOIN_MS + REPLY_MS + CLEAN_UP_MS, [], { ref: false });
  try {
    const replies = await Promise.race([collectReplies(redis, keys, id, survey), noReplies]);
    if (replies.length > 0) return replies;
    throw new UserError(
      '--reuse must ask a worker which images and models a trial would get today, and none has answered. Start one with "evalfarm worker", or upgrade those that run.',
    );
  } finally {
    const removal = redis.multi().srem(keys.surveys, id).del(keys.survey(id), keys.controls(id)).exec();
    await Promise.race([removal.catch(() => {}), sleep(CLEAN_UP_MS, null, { ref: false })]);
    redis.disconnect();
  }
}

async function collectReplies(redis: Redis, keys: RedisKeys, id: string, survey: Survey): Promise<SurveyReply[]> {
  const lifeMs = JOIN_MS + REPLY_MS;
  await redis
    .multi()
    .hset(keys.survey(id), SURVEY_FIELD, JSON.stringify(survey))
    .pexpire(keys.survey(id), lifeMs)
    .sadd(keys.surveys, id)
    .pexpire(keys.surveys, lifeMs)
    .exec();
  for (const startedAt = performance.now(); ; await sleep(POLL_MS)) {
    const [{ live }, replied] = await Promise.all([listWorkers(redis, keys), redis.hkeys(keys.survey(id))]);
    // A worker that is leaving, or whose engine is sick, would run no trial.
    const asked = live.filter(({ answersSurveys, state }) => answersSurveys && state === 'ready').map((one) => one.id);
    const isComplete = asked.length > 0 && asked.every((worker) => replied.includes(worker));
    if (!isComplete && performance.now() - startedAt < (asked.length > 0 ? REPLY_MS : JOIN_MS)) continue;
    const replies = asked.length > 0 ? await redis.hmget(keys.survey(id), ...asked) : [];
    return replies.flatMap((json) => surveyReplySchema.safeParse(tryJson(json ?? '')).data ?? []);
  }
}
