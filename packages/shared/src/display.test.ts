import { expect, test } from 'vitest';
import { formatCoverage } from './display.ts';

test('coverage is rounded down, but not by a rounding error', () => {
  expect([0.29, 0.57, 0.999, 1].map(formatCoverage)).toEqual(['29%', '57%', '99%', '100%']);
});
