// tests/long/swebench-grader.test.ts compares far more logs with the official package itself.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PARSER_NAMES, parserOf, statusesIn } from './index.ts';
import { UnreadableLog } from './text.ts';

const read = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');

// official.json has what the parsers of swebench 5.0.2 give. Real runners wrote all logs but those in imitated/.
test.for(Object.entries(JSON.parse(read('official.json'))))('%s gives the official statuses', ([key, expected]) => {
  const [file, name] = key.split(' ');
  expect(Object.fromEntries(statusesIn(read(file), parserOf(`parse_log_${name}`, '')))).toEqual(expected);
});

// A parser that took quadratic time would need hours for these.
test('no parser hangs on long runs of what it looks for', () => {
  const parsers = new Set(PARSER_NAMES.flatMap((name) => parserOf(name, '') ?? []));
  const starts = ['', 'FAILED ', '[err]: ', '✓ ', '--- PASS: ', 'Starting browser\n'];
  const runs = [' ', ' (1', '. =', '[', '[ OK ] ', ': ', '.py: ', '-Dtest=', ' in'];
  const logs = [
    ...starts.flatMap((start) => runs.map((run) => `${start}a${run.repeat(200_000 / run.length)}!`)),
    'a ... Testing against Django installed in \n'.repeat(30_000),
    `${' ... Internal Server Error: /'.repeat(50_000)}\n`,
  ];
  for (const parser of parsers) for (const log of logs) expect(statusesIn(log, parser).size).toBeLessThan(2);
});

test('a long heading above very many cases is refused before it fills the memory', () => {
  const log = `${'a'.repeat(2 ** 20)} (A)\n${' ✔ same\n'.repeat(100_000)}`;
  expect(() => statusesIn(log, parserOf('parse_log_phpunit', ''))).toThrow(UnreadableLog);
});
