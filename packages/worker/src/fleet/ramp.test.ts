import { expect, onTestFinished, test, vi } from 'vitest';
import { Ramp } from './ramp.ts';

test('trials start a few at a time, but neither a stuck start nor short trials hold the others up', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const ramp = new Ramp(8, () => {});
  const [first] = [ramp.begin(), ramp.begin()];
  expect(ramp.hasRoom).toBe(false);
  first.started();
  first.started();
  expect(ramp.hasRoom).toBe(true);
  ramp.begin();
  expect(ramp.hasRoom).toBe(false);
  vi.advanceTimersByTime(3000);
  expect(ramp.hasRoom).toBe(true);

  ramp.begin();
  ramp.begin();
  first[Symbol.dispose]();
  expect(ramp.hasRoom).toBe(true);
});
