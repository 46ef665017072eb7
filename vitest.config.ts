import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['packages/*/src/**/*.test.ts'], testTimeout: 60_000 } },
      // The timeouts only catch a hang. No test asserts a speed.
      { test: { name: 'farm', include: ['tests/**/*.test.ts'], testTimeout: 900_000, hookTimeout: 900_000 } },
    ],
    maxWorkers: 2,
  },
});
