import { expect, test } from 'vitest';
import { replay, seededInputs } from './random.ts';
import { shrink } from './shrink.ts';

const drawMany = (generate, seed = 1, count = 500) => Array.from({ length: count }, seededInputs(generate, seed));
const inputs = (...args) => drawMany(...args).map(({ input }) => input);

async function smallest(generate, differs, seed) {
  const differences = async (drawn) => drawn.filter(({ input }) => differs(input));
  const [first] = await differences(drawMany(generate, seed));
  return (await shrink(generate, first, differences, 400)).input;
}

test('a seed always gives the same inputs, and another seed gives others', () => {
  const generate = ({ text, int }) => [text('ab€😀'), int(-5, 5000)];
  expect(inputs(generate)).toEqual(inputs(generate));
  expect(inputs(generate, 2)).not.toEqual(inputs(generate));
});

test.each([
  [-3, 4],
  [-9, -7],
  [5, 5],
  [-1, 0],
  [0, 1e15],
])('int(%d, %d) stays within its ends, and reaches both', (min, max) => {
  const numbers = inputs(({ int }) => int(min, max));
  expect([Math.min(...numbers), Math.max(...numbers)]).toEqual([min, max]);
  expect(numbers.every(Number.isInteger)).toBe(true);
});

test('a list takes every allowed length, and a shuffle every order', () => {
  expect(new Set(inputs(({ list }) => list(() => 0, { min: 2, max: 5 }).length))).toEqual(new Set([2, 3, 4, 5]));
  expect(new Set(inputs(({ shuffle }) => shuffle([1, 2, 3]).join(''))).size).toBe(6);
});

test('replaying the choices gives the same input', () => {
  const generate = ({ list, text, int, shuffle }) => shuffle(list(() => [text('xy', { min: 1 }), int(-9, 9)]));
  for (const { input, choices } of drawMany(generate)) expect(replay(generate, choices).input).toEqual(input);
});

test.each([1, 2, 3, 4, 5])('shrinks to the smallest input that differs, with seed %d', async (seed) => {
  const numbers = ({ list, int }) => list(() => int(0, 1000), { max: 30 });
  expect(await smallest(numbers, (list) => list.some((one) => one >= 700), seed)).toEqual([700]);
  const words = ({ list, text }) => list(() => text('abc', { min: 1 }), { min: 2 });
  expect((await smallest(words, (list) => list.some((word) => word.includes('cb')), seed)).sort()).toEqual(['a', 'cb']);
});

test('a generator that never ends is refused', () => {
  const endless = ({ int }) => {
    while (true) int(0, 1);
  };
  expect(() => inputs(endless)).toThrow('the generator drew over 100000 times for one input');
});

test('a check with few inputs, each of which may be slow, tries as few to shrink one', async () => {
  const generate = ({ list, int }) => list(() => int(1, 1000), { min: 30 });
  const tried = [];
  const differences = async (drawn) => {
    tried.push(...drawn);
    return [];
  };
  await shrink(generate, drawMany(generate, 1, 1)[0], differences, 3);
  expect(tried).toHaveLength(3);
});
