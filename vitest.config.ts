import { basename } from 'node:path';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const END_TO_END = {
  // They only catch a hang. No test asserts a speed.
  testTimeout: 900_000,
  hookTimeout: 900_000,
  // Node loads the built API by itself, which is much quicker than through Vite.
  server: { deps: { external: [/\/dist\//] } },
};

/** These start first, so that no slow file is left to run alone at the end. */
const SLOWEST_FILES = ['fleet-failures', 'fleet-workers', 'second-engine', 'dashboard', 'fleet-storage'];

class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isSlow = ({ moduleId }: TestSpecification): boolean => SLOWEST_FILES.includes(basename(moduleId, '.test.ts'));
    return (await super.sort(files)).sort((a, b) => Number(isSlow(b)) - Number(isSlow(a)));
  }
}

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['packages/*/src/**/*.test.ts'], testTimeout: 300_000 } },
      { test: { name: 'farm', include: ['tests/*.test.ts'], ...END_TO_END } },
      { test: { name: 'release', include: ['tests/release/*.test.ts'], maxConcurrency: 2, ...END_TO_END } },
      { test: { name: 'long', include: ['tests/long/*.test.ts'], maxConcurrency: 3, ...END_TO_END } },
      { test: { name: 'load', include: ['tests/load/*.test.ts'], ...END_TO_END } },
      { test: { name: 'cluster', include: ['tests/cluster/*.test.ts'], ...END_TO_END, testTimeout: 1_800_000 } },
    ],
    globalSetup: 'tests/support/docker-config.ts',
    // More than the two cores of a small machine, so that one file computes while another waits.
    maxWorkers: 4,
    sequence: { sequencer: SlowestFirst },
  },
});
