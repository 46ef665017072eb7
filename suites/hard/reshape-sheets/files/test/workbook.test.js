import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Workbook } from '../src/workbook.js';

const open = (inputs, names) => Workbook.fromJSON({ sheets: [{ name: 'S', inputs }, { name: "Q1's", inputs: { A1: '5' } }], names });

test('a formula reads other sheets and names', () => {
  const book = open({ A1: "='q1''s'!a1 * VAT20" }, { vat20: '=1.2' });
  assert.equal(book.value('S', 'A1'), 6);
});

test('ranges may be whole columns or rows, and start at any corner', () => {
  const book = open({ A1: '1', B2: '2', D4: '=SUM(A:B) + SUM(2:2) + AT1(B2:A1)' });
  assert.equal(book.value('S', 'D4'), 6);
});

test('errors are values', () => {
  const book = open({ A1: '=A1', A2: '=1/0', A3: '=1+', A4: '=IFERROR(A2, "none")' });
  assert.deepEqual(
    ['A1', 'A2', 'A3', 'A4'].map((cell) => book.value('S', cell)),
    [{ error: '#CYCLE!' }, { error: '#DIV/0!' }, { error: '#SYNTAX!' }, 'none'],
  );
});

test('a batch is one step', () => {
  const book = open({ B1: '=A1+A2' });
  book.batch(() => ['A1', 'A2'].forEach((cell) => book.set('S', cell, '2')));
  assert.equal(book.value('S', 'B1'), 4);
  book.undo();
  assert.equal(book.value('S', 'B1'), 0);
});
