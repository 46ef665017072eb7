import { GiB, type ServicesSpec, type TestSpec } from '@evalfarm/shared';
import { expect, test } from 'vitest';
import { ServiceMemory, verifierBytes } from './memory.ts';

const withLimits = (...gibs: (number | undefined)[]): ServicesSpec[] => [
  { containers: gibs.map((size) => ({ limits: { memoryBytes: size && size * GiB } })) } as ServicesSpec,
];
const never = new AbortController().signal;

test('services leave room for fewer trials, and one with no limit counts as a trial does', async () => {
  const memory = new ServiceMemory(8 * GiB, 8);
  const held = await memory.reserve(withLimits(2, undefined), never);
  expect(memory.usableSlots).toBe(5);
  held?.[Symbol.dispose]();
  expect(memory.usableSlots).toBe(8);
  expect(new ServiceMemory(8 * GiB + 1, 200).usableSlots).toBe(200);
});

test("a separate verifier counts where the agent's container runs on beside it", async () => {
  const step = { verifier: { limits: { memoryBytes: 4 * GiB } } };
  const memory = new ServiceMemory(8 * GiB, 8);
  await memory.reserve([], never, verifierBytes({ steps: [{}, step] } as TestSpec));
  expect(memory.usableSlots).toBe(8);
  await memory.reserve([], never, verifierBytes({ steps: [step, step, step] } as TestSpec));
  expect(memory.usableSlots).toBe(7);
});

test('trials get memory in turn, a stopped one gives up its place, and one that is too large runs alone', async () => {
  const memory = new ServiceMemory(8 * GiB, 8);
  const granted: string[] = [];
  const ask = (name: string, size: number, signal = never) =>
    memory.reserve(withLimits(size), signal).finally(() => granted.push(name));
  const stop = new AbortController();
  const [first, stopped, huge, small] = [
    ask('first', 4),
    ask('stopped', 4, stop.signal),
    ask('huge', 20),
    ask('small', 1),
  ];
  const held = await first;
  stop.abort(new Error('stopped'));
  await expect(stopped).rejects.toThrow('stopped');
  expect(granted).toEqual(['first', 'stopped']);
  held?.[Symbol.dispose]();
  const alone = await huge;
  expect(granted).toEqual(['first', 'stopped', 'huge']);
  alone?.[Symbol.dispose]();
  await small;
});
