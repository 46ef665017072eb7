import {
  DEFAULT_ADVERSARY_TIMEOUT,
  DEFAULT_ADVERSARY_TURNS,
  DEFAULT_LISTED_RUNS,
  DEFAULT_MUTANTS,
  DEFAULT_VALIDATE_REPEATS,
} from '@evalfarm/api/defaults';
import { appendValue, parsePositiveInteger, parseScore, parseUsd } from '../flag-parsers.ts';
import {
  CONCURRENCY,
  ENV,
  IMAGE_CACHE,
  JUDGE,
  PATIENCE,
  withRunFilters,
  withServerOption,
  withTestOptions,
  withTestSelection,
} from '../flags.ts';
import { command } from './program.ts';

/** Managing the stored runs, and listing and validating suites. */
export function declareManagementCommands(): void {
  command(
    'sweep [run]',
    'print a run as a sweep file, for "run -f"',
    () => import('../commands/sweep.ts'),
    withServerOption,
  ).option('--out <path>', 'in place of stdout');

  command('runs', 'list the runs, newest first', () => import('../commands/runs.ts'), withServerOption, withRunFilters)
    .option('--limit <n>', 'at most this many', parsePositiveInteger, DEFAULT_LISTED_RUNS)
    .option('--all', 'every run that matches');

  command('rename <run> [name]', 'give a run a name', () => import('../commands/rename.ts'), withServerOption).option(
    '--remove',
    'take its name away',
  );

  command(
    'label <run> [label...]',
    'give a run labels, as KEY=VALUE or KEY',
    () => import('../commands/label.ts'),
    withServerOption,
  ).option('--remove <key>', 'take this label away (repeatable)', appendValue);

  command(
    'delete <run...>',
    'delete runs, with their conversations and workspaces',
    () => import('../commands/delete.ts'),
    withServerOption,
  );

  command(
    'list [suite...]',
    'list the suites, or the tests of some',
    () => import('../commands/list.ts'),
    withTestSelection,
  ).option(...ENV);

  command(
    'validate <suite...>',
    'prove that checks tell right solutions from wrong ones',
    () => import('../commands/validate.ts'),
    withTestOptions,
  )
    .option(...JUDGE)
    .option(...ENV)
    .option(...PATIENCE)
    .option('--static', 'only load the suites, which needs no Docker')
    .option('--strict', 'also demand the standard of the built-in suites')
    .option('-n, --repeats <n>', 'trials for each right solution', parsePositiveInteger, DEFAULT_VALIDATE_REPEATS)
    .option('--mutate', 'also run small faulty versions of each reference, and show those that pass')
    .option(
      '--mutants <n>',
      `the most mutants for each test, chosen by --seed (default: ${DEFAULT_MUTANTS})`,
      parsePositiveInteger,
    )
    .option(
      '--min-killed <share>',
      'exit with 1 if the checks kill less than this share of all mutants, such as 0.9',
      parseScore,
    )
    .option(
      '--adversary <model>',
      'have this model look for a wrong solution that passes, and report those that a run confirms',
    )
    .option(
      '--max-turns <n>',
      `the adversary's model calls for each test (default: ${DEFAULT_ADVERSARY_TURNS})`,
      parsePositiveInteger,
    )
    .option('--timeout <duration>', `its time for each test (default: ${DEFAULT_ADVERSARY_TIMEOUT})`)
    .option('--max-cost <usd>', 'its cost limit for each test', parseUsd)
    .option('--budget <usd>', 'its cost limit for all tests together', parseUsd)
    .option('--save-wrong', 'save what it finds as wrong solutions, beside the tests')
    .option(...CONCURRENCY)
    .option(...IMAGE_CACHE);
}
