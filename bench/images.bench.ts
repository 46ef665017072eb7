// How often three workers, each on an engine of its own, pull each of a run's images. docs/images.md has the figures.
import { setTimeout as sleep } from 'node:timers/promises';
import { bundlePath, KiB, MiB } from '@evalfarm/shared';
import { SecondEngine } from '../tests/services/engine.ts';
import { type Fleet, withFleet } from '../tests/services/fleet.ts';
import { Registry } from '../tests/services/registry.ts';
import { ANSWERS_DONE, runScenarios } from './timing.ts';

const IMAGES = 60;
const IMAGE_BYTES = MiB;
const SLOTS = 2;
const TARGETS = ['a', 'b', 'c', 'd'].map((model) => `-m mock/${model}`).join(' ');
const REPEATS = 2;
const SAMPLE_MS = 2000;

const registry = await Registry.start();
const engines = await Promise.all([1, 2, 3].map(() => SecondEngine.create()));
/** For each engine: a third of the images. */
const budgetBytes = registry.sharedBytes + (IMAGES / 3) * IMAGE_BYTES;

async function imagesOn(engine: SecondEngine): Promise<string[]> {
  return (await engine.docker('images', '--quiet', registry.nameOf('*'))).split('\n').filter(Boolean);
}

type StartWorker = (fleet: Fleet, env: NodeJS.ProcessEnv) => Promise<unknown>;

async function measure(title: string, startWorker: StartWorker): Promise<void> {
  const tests: object[] = [];
  for (let index = 0; index < IMAGES; index++)
    tests.push({ ...ANSWERS_DONE, name: `t${index}`, image: await registry.add(`i${index}`, IMAGE_BYTES) });
  registry.pulls.length = 0;
  await withFleet({ tests }, async (fleet) => {
    await Promise.all(engines.map(({ host }) => startWorker(fleet, { DOCKER_HOST: host, EVALFARM_OFFLINE: '0' })));
    const startedAt = performance.now();
    const run = await fleet.submit(`s ${TARGETS} -n ${REPEATS}`);
    let mostImages = 0;
    do {
      await sleep(SAMPLE_MS);
      for (const engine of engines) mostImages = Math.max(mostImages, (await imagesOn(engine)).length);
    } while ((await fleet.status(run)).state === 'running');
    const seconds = (performance.now() - startedAt) / 1000;
    const trials = await fleet.trials(run);
    const failed = trials.find(({ passed }) => !passed);
    if (failed) throw new Error(`a trial did not pass: ${JSON.stringify(failed)}`);
    const workers = [...new Set(trials.map(({ worker }) => worker))];
    const shares = workers.map((id) => trials.filter(({ worker }) => worker === id).length);
    console.log(
      `${title}: ${registry.pulls.length} pulls of ${IMAGES} images (${(registry.pulls.length / IMAGES).toFixed(2)} an image), ` +
        `at most ${mostImages} images on an engine, ${shares.join(' + ')} trials in ${seconds.toFixed(0)} s`,
    );
  });
  for (const engine of engines) await engine.docker('rmi', '--force', ...(await imagesOn(engine)));
}

try {
  await Promise.all(engines.map((engine) => registry.serve(engine)));
  await runScenarios({
    with: () =>
      measure('with the preference', (fleet, env) =>
        fleet.startWorker(['--slots', `${SLOTS}`, '--image-cache', `${budgetBytes / KiB}k`], env),
      ),
    without: () =>
      measure('without the preference', (fleet, env) =>
        fleet
          .start(
            process.execPath,
            [bundlePath('in-order-worker.js'), fleet.redisUrl(), `${SLOTS}`, `${budgetBytes}`],
            env,
          )
          .waitForOutput('joined'),
      ),
  });
} finally {
  registry.close();
  await Promise.all(engines.map((engine) => engine.remove()));
}
