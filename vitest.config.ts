import { defineConfig } from 'vitest/config';

// They only catch a hang. No test asserts a speed.
const TIMEOUTS = { testTimeout: 900_000, hookTimeout: 900_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['packages/*/src/**/*.test.ts'], testTimeout: 60_000 } },
      { test: { name: 'farm', include: ['tests/*.test.ts'], ...TIMEOUTS } },
      { test: { name: 'install', include: ['tests/install/*.test.ts'], ...TIMEOUTS } },
    ],
    maxWorkers: 2,
  },
});
