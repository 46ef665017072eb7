// Three workers against a mock provider that enforces a limit. docs/speed.md has the figures.

import { type MockReply, type MockScript, runsCommands } from '@evalfarm/models/mock';
import { withFleet } from '../tests/services/fleet.ts';
import { ANSWERS_DONE, percent, runScenarios, startWorkers, timeRun } from './timing.ts';

/** Calls in a trial, taken in turn. */
const LENGTHS = [10, 26, 18, 30, 14, 22];
const CALLS_PER_TRIAL = LENGTHS.reduce((sum, calls) => sum + calls) / LENGTHS.length;
const CALLS_PER_SECOND = 10;
/** What the mock provider reports for each call. */
const TOKENS_PER_CALL = 120;
const REPEATS = 90;

/** A model that says how many calls the trial will take, and then takes them. */
function working(): MockScript {
  const started = new Map<string, number>();
  return (request) => {
    const said = request.messages.find(({ role }) => role === 'tool')?.text;
    if (!said) started.set(request.model, (started.get(request.model) ?? 0) + 1);
    const calls = Number(said ?? LENGTHS[(started.get(request.model) ?? 0) % LENGTHS.length]);
    return runsCommands(Array(calls - 1).fill(`echo ${calls}`))(request);
  };
}

/**
 * Lets `perSecond` calls to the model "limited" through in any one second, and counts what it refuses. With
 * `isAnnounced`, each reply's headers give that limit, what is left of it, and when all of it is free again.
 */
function limiting(
  perSecond: number,
  latencyMs: number,
  headers: Record<string, string>,
  isAnnounced = false,
): { script: MockScript; refusedShare(): number } {
  const work = working();
  let recent: number[] = [];
  let [calls, refused] = [0, 0];
  const announcement = (): MockReply => {
    const resetMs = Math.floor((recent.at(-1) ?? 0) + 1000 - performance.now());
    const requests = { limit: perSecond, remaining: perSecond - recent.length, resetMs: Math.max(0, resetMs) };
    return isAnnounced ? { rateLimits: { requests } } : {};
  };
  const script: MockScript = async (request) => {
    if (request.model === 'limited') {
      calls++;
      recent = recent.filter((at) => performance.now() - at < 1000);
      if (recent.length >= perSecond) {
        refused++;
        return { status: 429, headers, ...announcement() };
      }
      recent.push(performance.now());
    }
    return { ...announcement(), ...(await work(request)), latencyMs };
  };
  return { script, refusedShare: () => refused / calls };
}

function sweep(script: MockScript, quota: object, models: string[], repeats: number): Promise<number> {
  return withFleet({ tests: [ANSWERS_DONE], script, models: { 'mock/limited': quota } }, async (fleet) => {
    await startWorkers(fleet, 3, 4);
    return timeRun(fleet, `s -n ${repeats} ${models.map((model) => `-m ${model}`).join(' ')}`);
  });
}

const RETRY_AFTER = { 'retry-after': '1' };

async function atTheLimit(
  title: string,
  quota: object,
  headers: Record<string, string>,
  isAnnounced = false,
): Promise<void> {
  const { script, refusedShare } = limiting(CALLS_PER_SECOND, 100, headers, isAnnounced);
  const seconds = await sweep(script, quota, ['mock/limited'], REPEATS);
  const ideal = (REPEATS * CALLS_PER_TRIAL) / CALLS_PER_SECOND;
  console.log(
    `${title}: ${seconds.toFixed(1)} s, ${percent(seconds / ideal - 1)} over the ideal ${ideal} s, ${percent(refusedShare())} refused`,
  );
}

async function besideThrottled(): Promise<void> {
  const time = (models: string[]): Promise<number> => sweep(limiting(1, 400, RETRY_AFTER).script, {}, models, 48);
  const [alone, beside] = [await time(['mock/free']), await time(['mock/free', 'mock/limited'])];
  console.log(
    `beside a throttled model: ${beside.toFixed(1)} s, ${percent(beside / alone - 1)} over ${alone.toFixed(1)} s alone`,
  );
}

await runScenarios({
  rpm: () => atTheLimit('rpm configured', { rpm: 60 * CALLS_PER_SECOND }, RETRY_AFTER),
  tpm: () => atTheLimit('tpm configured', { tpm: 60 * CALLS_PER_SECOND * TOKENS_PER_CALL }, RETRY_AFTER),
  headers: () => atTheLimit('announced in headers', {}, RETRY_AFTER, true),
  'retry-after': () => atTheLimit('nothing configured, with Retry-After', {}, RETRY_AFTER),
  bare: () => atTheLimit('nothing configured, without Retry-After', {}, {}),
  neighbour: besideThrottled,
});
