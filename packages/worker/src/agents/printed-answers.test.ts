import { execFileSync } from 'node:child_process';
import { shellQuote } from '@evalfarm/shared';
import { expect, test } from 'vitest';
import { printedBy } from './printed-answers.ts';

test.each([
  ...['4', "it's", '-n', 'a\\nb %s $HOME `id`', 'two\nlines', "''", 'é'].map(
    (text) => `printf '%s\\n' ${shellQuote(text)}`,
  ),
  'echo 42\n',
  'echo It  is 3.5, or -3.5 ',
  "echo 'a  $b'",
  'echo "it\'s  so"',
])('%j prints what a shell prints', (script) => {
  for (const shell of ['sh', 'bash'])
    expect(printedBy(script)).toBe(execFileSync(shell, ['-c', script], { encoding: 'utf8' }));
});

test.each([
  'echo $HOME',
  'echo "a $HOME"',
  'echo a*',
  'echo -n a',
  "echo 'a\\nb'",
  'echo a >b',
  'echo a; echo b',
  'echo a\necho b',
  "printf '%s\\n' 'a' 'b'",
  "printf '%s\\n' 'a'; echo 'b'",
  'cat answer',
])('%j is left to a shell', (script) => {
  expect(printedBy(script)).toBeUndefined();
});
