import { expect, test } from 'vitest';
import { languageOf, relevantFiles, relevantPart } from './relevance.ts';

const filesOf = (texts) => new Map(Object.entries(texts).map(([path, text]) => [path, { bytes: Buffer.from(text) }]));
const others = Array.from({ length: 30 }, (_, index) => [`a${index}.py`, 'def handle(lists):\n    return sort(lists)']);
const files = filesOf({
  ...Object.fromEntries(others),
  'tests/test_order.py': 'from z.order import bubble_sort',
  'z/order.py': 'def bubble_sort(items): pass',
  'web/cart.js': 'export function addItem() {}',
  'notes.md': 'bubble_sort bubble_sort',
});

test.each([
  ['make bubble_sort handle empty lists', 'z/order.py', 'python'],
  ['Bubble sorting fails', 'z/order.py', 'python'],
  ['add_item must refuse a negative count', 'web/cart.js', 'javascript'],
  ['cart.js must sort lists', 'web/cart.js', 'javascript'],
])('"%s" leads to %s', (description, path, language) => {
  const chosen = relevantFiles(files, description);
  expect([chosen.length, chosen[0].path, languageOf(files, chosen).name]).toEqual([5, path, language]);
});

test('a long file is cut to its start and the part that matters', () => {
  const padding = 'x = 1\n'.repeat(5000);
  const text = relevantPart(`import os\n${padding}def bubble_sort():\n${padding}`, 'mend bubble_sort', 4000);
  expect(text).toMatch(/^import os\n.*cut.*def bubble_sort.*cut/s);
  expect(text.length).toBeLessThan(4100);
});
