import { expect, onTestFinished, test, vi } from 'vitest';
import { CheckThreadPool } from './thread-pool.ts';

/** Gives the threads of `count` gradings that start at once, and each take `ms`. */
async function threadsOf(count, ms, { reusable = true } = {}) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const pool = new CheckThreadPool();
  onTestFinished(() => {
    vi.useRealTimers();
    return pool.close();
  });
  const grade = async (thread) => {
    await new Promise((resolve) => setTimeout(resolve, ms));
    return Object.assign(thread, { reusable });
  };
  const threads = Promise.all(Array.from({ length: count }, () => pool.use(grade)));
  await vi.runAllTimersAsync();
  return new Set(await threads);
}

test('many quick gradings share a thread', async () => {
  expect((await threadsOf(100, 10)).size).toBe(1);
});

test('slow gradings do not wait for each other', async () => {
  expect((await threadsOf(4, 60_000)).size).toBe(4);
});

test('a grading that waits gets a new thread if the one before it spoils its own', async () => {
  expect((await threadsOf(3, 10, { reusable: false })).size).toBe(3);
});
