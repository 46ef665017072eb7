import { expect, test, vi } from 'vitest';
import { lostBetweenSamples } from '../guest/starvation.ts';
import { HostLoad } from './host-load.ts';
import { Stopwatch } from './stopwatch.ts';

test.each([
  ['sleeps', { cpuMs: 0, wanted: 0, limit: 2 }, 0],
  ['loops on a free core', { cpuMs: 1000, wanted: 1, limit: 2 }, 0],
  ['competes only with itself', { cpuMs: 2000, wanted: 2, limit: 2 }, 0],
  ['is held to its own limit', { cpuMs: 500, wanted: 0.5, limit: 0.5 }, 0],
  ['gets a twentieth of a core', { cpuMs: 50, wanted: 1, limit: 2 }, 950],
  ['gets half of two cores', { cpuMs: 1000, wanted: 2, limit: 2 }, 500],
])('in one second, a container that %s', (_name, { cpuMs, wanted, limit }, lostMs) => {
  expect(lostBetweenSamples(1000, cpuMs, wanted, limit)).toBe(lostMs);
});

test('a host that starves a container without end makes an error, not a timeout', async () => {
  const stopwatch = new Stopwatch(async () => 3_600_000);
  await expect(stopwatch.remainingMs(0)).rejects.toMatchObject({ kind: 'sandbox', retryable: true });
});

test('a worker uses fewer slots the busier the host is, and all of them again once it is free', () => {
  const warn = vi.fn();
  const load = new HostLoad(2, { warn });
  const usableAt = (threads) => {
    load.report(threads);
    return load.usableSlots(8);
  };
  expect([2, 12, 24, 48, 1000, 3].map(usableAt)).toEqual([8, 8, 4, 2, 1, 8]);
  expect(warn).toHaveBeenCalledOnce();
});

test('a load that no container can report again is forgotten', () => {
  const load = new HostLoad(2, { warn() {} });
  load.report(1000);
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 60_000);
  expect(load.usableSlots(8)).toBe(8);
  load.sources.add(() => {});
  expect(load.usableSlots(8)).toBe(1);
  clock.mockRestore();
});
