import { expect, test } from 'vitest';
import { formatCost, formatCoverage, formatLimits } from './display.ts';
import { DEFAULT_LIMITS } from './limits.ts';

test('coverage is rounded down, but not by a rounding error', () => {
  expect([0.29, 0.57, 0.999, 1].map(formatCoverage)).toEqual(['29%', '57%', '99%', '100%']);
});

test('money is in cents, unless that would make it look free', () => {
  expect([0, 0.09, 0.84, 1234.5, 0.003456, 0.0000003].map((usd) => formatCost(usd))).toEqual([
    ...['$0.00', '$0.09', '$0.84', '$1234.50'],
    ...['$0.0035', '$0.0000003'],
  ]);
});

test("a test's formatted limits include its cost limit", () => {
  expect(formatLimits({ ...DEFAULT_LIMITS, maxCostUsd: 0.5 })).toContain('$0.50');
});
