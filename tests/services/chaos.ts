import { setTimeout as sleep } from 'node:timers/promises';
import { ChaosProvider, compareWithCalm, SWEEP, TESTS } from './chaos-sweep.ts';
import { containers, type SecondEngine } from './engine.ts';
import type { Fleet, StartedWorker } from './fleet.ts';
import { withFleet } from './fleet.ts';
import { type Link, linkTo } from './link.ts';
import { until } from './process.ts';

const FAULTS = [
  'kill a worker',
  'freeze a worker',
  'cut a worker off',
  'kill the scheduler',
  'restart Redis',
  'restart an engine',
] as const;
type Fault = (typeof FAULTS)[number];

export interface ChaosPlan {
  seed: number;
  /** Of 10 tests × 2 models. The first is reused from the run without faults. */
  repeats: number;
  /** The third worker's. */
  engine: SecondEngine;
  /** Default: every kind. */
  faults?: Fault[];
  /** Roughly how many trials end between one fault and the next. */
  trialsPerFault?: number;
  log(message: string): void;
}

export interface ChaosReport {
  trials: number;
  /** Attempts beyond each trial's first. */
  reruns: number;
  /** The earlier attempts that kept some of their turns. */
  partialTraces: number;
  faults: Record<string, number>;
  /** Empty if the run gave the same results as one without faults. */
  problems: string[];
}

const LOCK_S = 5;

/** The Park-Miller generator. */
function seeded(seed: number): (below: number) => number {
  let state = 1 + ((seed * 7919) % 2_147_483_646);
  return (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
}

/** Runs a sweep with no faults, and then again, repeated, while it breaks one part of the fleet after another. */
export function runChaos(plan: ChaosPlan): Promise<ChaosReport> {
  const provider = new ChaosProvider();
  return withFleet({ tests: TESTS, script: provider.script, redisSettings: ['--appendonly', 'yes'] }, async (fleet) => {
    const links = await Promise.all([0, 1, 2].map(() => linkTo(fleet.redisPort)));
    try {
      return await runWithFaults(fleet, links, provider, plan);
    } finally {
      provider.allowance = Number.POSITIVE_INFINITY;
      for (const link of links) link.close();
    }
  });
}

async function runWithFaults(
  fleet: Fleet,
  links: Link[],
  provider: ChaosProvider,
  { seed, repeats, engine, faults = [...FAULTS], trialsPerFault = 8, log }: ChaosPlan,
): Promise<ChaosReport> {
  const random = seeded(seed);
  const startWorker = (index: number): Promise<StartedWorker> =>
    fleet.startWorker(['--slots', '2', '--lock', `${LOCK_S}s`], {
      EVALFARM_REDIS: fleet.redisUrl(links[index]?.port),
      // Otherwise most of these trials would end before they sent a live trace.
      EVALFARM_TEST_TIMERS: 'liveTrace=50',
      ...(index === 2 && { DOCKER_HOST: engine.host }),
    });
  const workers = await Promise.all([0, 1, 2].map(startWorker));
  const calm = await fleet.trials(await fleet.submit(`${SWEEP} --judge mock/judge`));
  const settledLogs = [fleet.scheduler];

  const inject: Record<Fault, (index: number, seconds: number) => Promise<unknown>> = {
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
        () => links[index]?.restore(),
      ),
    'kill the scheduler': (_, seconds) =>
      during(
        seconds / 2,
        () => fleet.scheduler.kill(),
        async () => settledLogs.push(await fleet.startScheduler()),
      ),
    'restart Redis': (_, seconds) =>
      during(
        seconds / 2,
        () => fleet.redis.kill(),
        () => fleet.startRedis(),
      ),
    'restart an engine': (_, seconds) =>
      during(
        seconds / 2,
        () => engine.stop(),
        () => engine.start(),
      ),
  };

  // With another judge, the reused trials that have a rubric are graded again.
  const run = await fleet.submit(`${SWEEP} --judge mock/other-judge -n ${repeats} --reuse`);
  const counts = Object.fromEntries(faults.map((name) => [name, 0]));
  // Each kind of fault comes before any recurs.
  for (let unusedFaults: Fault[] = []; ; ) {
    const gap = 2 + random(trialsPerFault);
    provider.allowance = 2 * trialsPerFault;
    const status = await until(async () => {
      const now = await fleet.status(run);
      return now.state !== 'running' || provider.allowance <= 2 * trialsPerFault - gap ? now : undefined;
    });
    if (status.state !== 'running') break;
    if (unusedFaults.length === 0) unusedFaults = [...faults];
    const [name] = unusedFaults.splice(random(unusedFaults.length), 1) as [Fault];
    const [index, seconds] = [random(3), 2 + random(2 * LOCK_S)];
    log(`${status.total - status.pending}/${status.total}: ${name} (worker ${index + 1}, ${seconds} s)`);
    await inject[name](index, seconds);
    counts[name] = (counts[name] ?? 0) + 1;
  }

  const trials = await fleet.trials(run);
  const settled = settledLogs.flatMap(({ logs }) => logs).filter((line) => line.run === run && line.msg === 'settled');
  const left = (): Promise<string[]> => leftOver(run, engine);
  await until(async () => (await left()).length === 0).catch(() => {});
  const { problems: differences, partialTraces } = await compareWithCalm(fleet, trials, calm);
  const problems = [
    ...differences,
    ...(new Set(settled.map(({ trial }) => trial)).size < settled.length ? ['a trial was settled twice'] : []),
    ...(await left()).map((id) => `${id} is left`),
    ...workers.filter(({ isRunning }) => !isRunning).map(({ stderr }) => `a worker exited: ${stderr.slice(-2000)}`),
  ];
  return {
    trials: trials.length,
    reruns: trials.reduce((sum, { attempts }) => sum + Math.max(0, attempts - 1), 0),
    partialTraces,
    faults: counts,
    problems,
  };
}

/** The run's containers, and the services' networks on the second engine. Other tests may have some on the machine's. */
async function leftOver(run: string, engine: SecondEngine): Promise<string[]> {
  const ofRun = [undefined, engine.host].map((host) => containers([`label=evalfarm.run=${run}`], host));
  const networks = await engine.docker('network', 'ls', '--filter', 'name=evalfarm-', '--format', '{{.Name}}');
  return [...(await Promise.all(ofRun)).flat(), ...networks.split('\n').filter(Boolean)];
}

async function during(seconds: number, begin: () => unknown, end: () => unknown): Promise<void> {
  await begin();
  await sleep(1000 * seconds);
  await end();
}
