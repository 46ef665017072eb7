// This needs a second Docker engine, which it starts as root. bench/chaos.bench.ts does the same with 1,000 trials.

import { expect, onTestFinished, test } from 'vitest';
import { runChaos } from '../services/chaos.ts';
import { SecondEngine } from '../services/engine.ts';

test('under random faults each trial is scored once, as in a run without them, and no container is left', async () => {
  const engine = await SecondEngine.create();
  onTestFinished(() => engine.remove(), 300_000);
  const lines = [];
  const { trials, reruns, partialTraces, faults, problems } = await runChaos({
    seed: 1,
    repeats: 7,
    engine,
    log: (line) => lines.push(line),
  });
  expect(problems, lines.join('\n')).toEqual([]);
  expect(trials).toBe(140);
  expect(reruns).toBeGreaterThan(0);
  expect(partialTraces).toBeGreaterThan(0);
  expect(
    Object.entries(faults).filter(([, count]) => count === 0),
    lines.join('\n'),
  ).toEqual([]);
});
