import { expect, onTestFinished, test, vi } from 'vitest';
import { Ramp } from './ramp.ts';

test('trials start a few at a time, but neither a stuck start nor short trials hold the others up', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const ramp = new Ramp(8, () => {});
  const [first] = [ramp.begin(), ramp.begin()];
  expect(ramp.room).toBe(0);
  first.started();
  first.started();
  expect(ramp.room).toBe(1);
  ramp.begin();
  expect(ramp.room).toBe(0);
  vi.advanceTimersByTime(3000);
  expect(ramp.room).toBe(2);

  ramp.begin();
  ramp.begin();
  first[Symbol.dispose]();
  expect(ramp.room).toBe(Infinity);
});
