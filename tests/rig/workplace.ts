import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CONFIG_FILE } from '@evalfarm/shared';
import { type MockScript, startMockProvider } from '@evalfarm/worker/mock';
import { Rig } from './rig.ts';

export interface Workplace {
  /** Becomes the suite `s`. */
  tests: object[];
  /** Answers for the provider `mock`. */
  script?: MockScript;
  models?: object;
  redisSettings?: string[];
}

/** Gives `work` a rig with a Redis and a scheduler in a new folder, and removes it all afterwards. */
export async function withRig<T>(workplace: Workplace, work: (rig: Rig) => Promise<T>): Promise<T> {
  const { tests, script = () => ({ text: 'Done.' }), models, redisSettings } = workplace;
  const folder = mkdtempSync(join(tmpdir(), 'evalfarm-rig-'));
  const mock = await startMockProvider(script);
  writeFileSync(join(folder, CONFIG_FILE), JSON.stringify({ providers: { mock: { baseUrl: mock.baseUrl } }, models }));
  writeFileSync(join(folder, 's.eval.json'), JSON.stringify({ tests }));
  const rig = new Rig(folder, { PATH: process.env.PATH, DOCKER_HOST: process.env.DOCKER_HOST, EVALFARM_OFFLINE: '1' });
  try {
    await rig.startRedis(redisSettings);
    await rig.startScheduler();
    return await work(rig);
  } finally {
    await rig.close();
    await mock.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
