import { setTimeout as sleep } from 'node:timers/promises';
import type { TrialRecord } from '@evalfarm/scheduler';
import { type MockScript, runsCommands } from '@evalfarm/worker/mock';
import { containers, type OwnEngine } from './engine.ts';
import { type Link, linkTo } from './link.ts';
import { waitFor } from './process.ts';
import type { Rig, StartedWorker } from './rig.ts';
import { withRig } from './workplace.ts';

export interface ChaosPlan {
  seed: number;
  /** Of 10 tests × 2 models. */
  repeats: number;
  /** The third worker's. */
  engine: OwnEngine;
  say(message: string): void;
}

export interface ChaosReport {
  trials: number;
  /** Attempts beyond each trial's first. */
  reruns: number;
  faults: Record<string, number>;
  /** Empty if the run came through whole. */
  problems: string[];
}

const LOCK_S = 5;
const TRIALS_PER_FAULT = 8;
const FILES = ['a', 'b', 'c', 'd'];
const SWEEP = 's -m mock/keen -m mock/lazy';

const TESTS = Array.from({ length: 10 }, (_, index) => ({
  name: `t${index}`,
  prompt: String(index),
  checks: Object.fromEntries(FILES.map((file) => [file, { succeeds: `test -f ${file}` }])),
}));

/** Keeps the run from outpacing the faults, so that a quick machine sees as many as a slow one. */
class Brake {
  /** The trials that may still get their last reply. */
  allowance = Number.POSITIVE_INFINITY;

  /** The test and the model fix the score, which is anything from 0 to 1. */
  readonly script: MockScript = async (request) => {
    const count = (Number(request.prompt) + (request.model === 'keen' ? 2 : 0)) % (FILES.length + 1);
    if (request.toolResults >= count) {
      while (this.allowance <= 0) await sleep(50);
      this.allowance--;
    }
    return { ...(await runsCommands(FILES.slice(0, count).map((file) => `touch ${file}`))(request)), latencyMs: 50 };
  };
}

/** The Park-Miller generator. */
function seeded(seed: number): (below: number) => number {
  let state = 1 + ((seed * 7919) % 2_147_483_646);
  return (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
}

/** Runs a sweep calmly, and then again, repeated, while it breaks one part of the fleet after another. */
export function runChaos(plan: ChaosPlan): Promise<ChaosReport> {
  const brake = new Brake();
  return withRig({ tests: TESTS, script: brake.script, redisSettings: ['--appendonly', 'yes'] }, async (rig) => {
    const links = await Promise.all([0, 1, 2].map(() => linkTo(rig.redisPort)));
    try {
      return await wreakHavoc(rig, links, brake, plan);
    } finally {
      brake.allowance = Number.POSITIVE_INFINITY;
      for (const link of links) link.close();
    }
  });
}

async function wreakHavoc(
  rig: Rig,
  links: Link[],
  brake: Brake,
  { seed, repeats, engine, say }: ChaosPlan,
): Promise<ChaosReport> {
  const random = seeded(seed);
  const startWorker = (index: number): Promise<StartedWorker> =>
    rig.startWorker(['--slots', '2', '--lock', `${LOCK_S}s`], {
      EVALFARM_REDIS: rig.redisUrl(links[index]?.port),
      ...(index === 2 && { DOCKER_HOST: engine.host }),
    });
  const workers = await Promise.all([0, 1, 2].map(startWorker));
  const calm = await rig.trials(await rig.submit(SWEEP));
  const settledLogs = [rig.scheduler];

  const faults: Record<string, (index: number, seconds: number) => Promise<unknown>> = {
    'kill a worker': async (index) => {
      await workers[index]?.kill();
      workers[index] = await startWorker(index);
    },
    'freeze a worker': (index, seconds) =>
      during(
        seconds,
        () => workers[index]?.signal('SIGSTOP'),
        () => workers[index]?.signal('SIGCONT'),
      ),
    'cut a worker off': (index, seconds) =>
      during(
        seconds,
        () => links[index]?.cut(),
        () => links[index]?.mend(),
      ),
    'kill the scheduler': (_, seconds) =>
      during(
        seconds / 2,
        () => rig.scheduler.kill(),
        async () => settledLogs.push(await rig.startScheduler()),
      ),
    'restart Redis': (_, seconds) =>
      during(
        seconds / 2,
        () => rig.redis.kill(),
        () => rig.startRedis(),
      ),
    'restart an engine': (_, seconds) =>
      during(
        seconds / 2,
        () => engine.stop(),
        () => engine.start(),
      ),
  };

  const run = await rig.submit(`${SWEEP} -n ${repeats}`);
  const counts = Object.fromEntries(Object.keys(faults).map((name) => [name, 0]));
  // Each kind of fault comes before any recurs.
  for (let bag: string[] = []; ; ) {
    const gap = 2 + random(TRIALS_PER_FAULT);
    brake.allowance = 2 * TRIALS_PER_FAULT;
    const status = await waitFor(async () => {
      const now = await rig.status(run);
      return now.state !== 'running' || brake.allowance <= 2 * TRIALS_PER_FAULT - gap ? now : undefined;
    });
    if (status.state !== 'running') break;
    if (bag.length === 0) bag = Object.keys(faults);
    const [[name = ''], index, seconds] = [bag.splice(random(bag.length), 1), random(3), 2 + random(2 * LOCK_S)];
    say(`${status.total - status.pending}/${status.total}: ${name} (worker ${index + 1}, ${seconds} s)`);
    await faults[name]?.(index, seconds);
    counts[name] = (counts[name] ?? 0) + 1;
  }

  const trials = await rig.trials(run);
  const settled = settledLogs.flatMap(({ logs }) => logs).filter((line) => line.run === run && line.msg === 'settled');
  const left = async (): Promise<string[]> =>
    (await Promise.all([undefined, engine.host].map((host) => containers([`label=evalfarm.run=${run}`], host)))).flat();
  await waitFor(async () => (await left()).length === 0).catch(() => {});
  const problems = [
    ...differences(trials, calm),
    ...(new Set(settled.map(({ trial }) => trial)).size < settled.length ? ['a trial was settled twice'] : []),
    ...(await left()).map((id) => `the container ${id} is left`),
    ...workers.filter(({ isRunning }) => !isRunning).map(({ stderr }) => `a worker exited: ${stderr.slice(-2000)}`),
  ];
  return {
    trials: trials.length,
    reruns: trials.reduce((sum, { attempts }) => sum + attempts - 1, 0),
    faults: counts,
    problems,
  };
}

async function during(seconds: number, begin: () => unknown, end: () => unknown): Promise<void> {
  await begin();
  await sleep(1000 * seconds);
  await end();
}

function differences(trials: TrialRecord[], calm: TrialRecord[]): string[] {
  const verdict = ({ status, score, ended, error }: TrialRecord): string =>
    `${status} ${score} ${ended ?? error?.message}`;
  const wanted = new Map(calm.map((one) => [`${one.test} ${one.model}`, verdict(one)]));
  return [
    ...calm
      .filter(({ status }) => status !== 'scored')
      .map((one) => `in the calm run, ${one.trial} is ${verdict(one)}`),
    ...(new Set(calm.map(({ score }) => score)).size > FILES.length ? [] : ['the calm run lacks some scores']),
    ...trials
      .filter((one) => verdict(one) !== wanted.get(`${one.test} ${one.model}`))
      .map((one) => `${one.trial} is ${verdict(one)}, and calmly ${wanted.get(`${one.test} ${one.model}`)}`),
  ];
}
