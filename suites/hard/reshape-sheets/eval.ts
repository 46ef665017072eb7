import { type Check, defineTest } from 'evalfarm';
import { mutant } from '../../support.ts';
import { eachInNode, judgeCases } from '../batch.ts';
import { BLOCKS, BOOK, type Cases, LINES, RUN } from './cases.ts';

function passes(cases: Cases): Check {
  return {
    weight: Object.keys(cases).length,
    group: (context) =>
      judgeCases(
        cases,
        (inputs) => eachInNode(context, RUN, inputs),
        ([source]) => source,
        ([, expected]) => expected,
      ),
  };
}

export default defineTest({
  tags: ['javascript', 'specification'],
  limits: { timeout: '30m', maxTurns: 120, checkTimeout: '2m' },
  prompt:
    'Our spreadsheet cannot insert or delete rows and columns, move or copy cells, or rename and remove sheets. Add all that, as docs/reshaping.md specifies. Whatever the specification does not change must work as it does today. Add no packages.',
  checks: {
    'rows and columns': passes(LINES),
    'moving and copying': passes(BLOCKS),
    'sheets and history': passes(BOOK),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'Workbook.prototype.deleteRows = function (sheet) { this.set(sheet, "A1", "=SUM(B$4:A2)"); };' >> src/workbook.js`,
      'moves-whole-columns': mutant('src/reshape.js', [
        'reference.row.length > 0 && reference.column.length > 0',
        'true',
      ]),
      'always-quotes': mutant('src/rewrite.js', ['/^[A-Za-z_]\\w*$/.test(name)', 'false']),
    },
  },
});
