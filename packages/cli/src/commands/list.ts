import { type ListedSuite, type ListedTest, type ListOptions, listSuites, listTests } from '@evalfarm/api';
import { EXIT } from '@evalfarm/api/defaults';
import { escapeControls } from '@evalfarm/shared';
import type { Flags } from '../options.ts';
import { printMessage, printResult, tableWithHeader } from '../output/text.ts';
import { keepHeapSmall } from '../process.ts';

export default async function listCommand(suites: string[], flags: Flags<ListOptions>): Promise<number> {
  keepHeapSmall();
  let exitCode: number = EXIT.ok;
  const onBrokenSuite = (suite: string, message: string): void => {
    printMessage(`error: the suite ${suite} is left out: ${message}`);
    exitCode = EXIT.badInput;
  };
  if (suites.length > 0 || flags.tests || flags.tags || flags.first || flags.sample)
    printResult(flags, await listTests({ ...flags, suites, onMessage: printMessage, onBrokenSuite }), renderTests);
  else printResult(flags, await listSuites({ onBrokenSuite }), renderSuites);
  return exitCode;
}

function renderSuites(suites: ListedSuite[]): string {
  const rows = suites.map(({ suite, tests, tags }) => [suite, String(tests), tags.join(', ')].map(escapeControls));
  return tableWithHeader(['suite', 'tests', 'tags'], rows);
}

function renderTests(tests: ListedTest[]): string {
  const rows = tests.map(({ suite, test, tags, checks, solutions }) =>
    [suite, test, String(checks.length), tags.join(', '), solutions.join(', ')].map(escapeControls),
  );
  return tableWithHeader(['suite', 'test', 'checks', 'tags', 'solutions'], rows);
}
