import { expect, test } from 'vitest';
import { Lateness } from './lateness.ts';

function latenessOf(repliesMs) {
  const lateness = new Lateness();
  return repliesMs.map((ms) => lateness.of(ms));
}

test('among steady replies, a call was as late as its reply was slow, up to a limit', () => {
  expect(latenessOf([180, 100, 100, 103, 140, 100, 5000]).slice(2)).toEqual([0, 3, 40, 0, 250]);
});

test('the first calls may have been late by all of their time', () => {
  expect(latenessOf([180, 5000])).toEqual([180, 250]);
});

test("replies that vary as a real model's do show no lateness", () => {
  expect(latenessOf([900, 400, 700, 450, 1200, 600, 800]).slice(3)).toEqual([0, 0, 0, 0]);
});

test('a model that has become slower for good is no longer taken to be late', () => {
  expect(latenessOf([...Array(10).fill(100), ...Array(60).fill(120)]).at(-1)).toBe(0);
});
