import { DEFAULT_EXPORT_FORMAT, DEFAULT_VIEW_LISTEN } from '@evalfarm/api/defaults';
import { Option } from 'commander';
import { appendValue, parsePositiveInteger, parsePositiveIntegers, parseScore } from '../flag-parsers.ts';
import {
  ALLOW_NETWORK,
  ATTEMPT,
  CONCURRENCY,
  DETACH,
  ENV,
  IMAGE_CACHE,
  JUDGE,
  LISTEN,
  PATIENCE,
  SERVER_BY_FLAG,
  withDecisionOptions,
  withFarmOptions,
  withGateOptions,
  withNotifyOptions,
  withRunFilters,
  withServerOption,
  withTestFilters,
  withTrialFilters,
} from '../flags.ts';
import { command } from './program.ts';

/** Reading, correcting and moving results. */
export function declareResultCommands(): void {
  command(
    'status [run]',
    "show a run's progress, spend and waits, and the workers",
    () => import('../commands/status.ts'),
    withServerOption,
  );

  command(
    'report [run]',
    "show a run's scores and failed checks",
    () => import('../commands/report.ts'),
    withServerOption,
    withGateOptions,
  )
    .option('--by <what>', 'break it down by suite, tag, test, check, agent or model')
    .addOption(
      new Option('--trend', 'follow targets across runs, and tell flaky tests from regressed').conflicts(['by', 'k']),
    )
    .option('--k <list>', 'the k of pass@k and pass^k, such as 1,5', parsePositiveIntegers)
    .option('--all', 'list every failed check');

  command(
    'leaderboard [run]',
    "rank every target by its latest work, in any run, on one run's tests",
    () => import('../commands/leaderboard.ts'),
    withServerOption,
    withRunFilters,
  ).option('--include-changed', 'also count work from before a test or an agent was changed');

  command(
    'reprice [run]',
    "fill in one run's unknown costs, or every run's, from the prices in evalfarm.yaml",
    () => import('../commands/reprice.ts'),
    withServerOption,
  );

  command(
    'compare <a> <b>',
    'compare two runs, exported files, targets, agents or models, test by test',
    () => import('../commands/compare.ts'),
    withServerOption,
  ).option('--run <run>', 'whose targets are meant (default: the latest)');

  command(
    'audit [run]',
    'point at likely bugs in the tests themselves',
    () => import('../commands/audit.ts'),
    withServerOption,
  ).option('--all', 'list every finding');

  command(
    'regrade [run]',
    "grade a run's stored work again, without its agents",
    () => import('../commands/regrade.ts'),
    withNotifyOptions,
    withTestFilters,
    withFarmOptions,
  )
    .option(JUDGE[0], `${JUDGE[1]} (default: the run's own)`)
    .option(...ENV)
    .option(...PATIENCE)
    .option('--trust', 'for a run from a bundle: grade with the checks in it, which are code')
    .option('--suite <suite>', 'where the tests are now (default: where they were; repeatable)', appendValue)
    .option(...ALLOW_NETWORK)
    .option(...DETACH)
    .option(...CONCURRENCY)
    .option(...IMAGE_CACHE);

  command(
    'search <text> [run]',
    'find a text in conversations, commands, outputs and reasons',
    () => import('../commands/search.ts'),
    withTrialFilters,
  )
    .option('--in <place>', 'only conversation, commands, outputs or reasons (repeatable)', appendValue)
    .option('--all-runs', 'every run, newest first, in place of one')
    .option('--limit <n>', 'at most this many trials (default: 20)', parsePositiveInteger)
    .option('--all', 'every trial that matches')
    .option('--after <trial>', 'go on where an earlier search stopped');

  command(
    'failures [run]',
    "group a run's failures and errors by cause",
    () => import('../commands/failures.ts'),
    withTrialFilters,
  )
    .option('--limit <n>', 'at most this many causes (default: 20)', parsePositiveInteger)
    .option('--all', 'list every cause');

  command(
    'show <trial> [other]',
    "show a trial's checks, conversation and attempts, or compare two trials",
    () => import('../commands/show.ts'),
    withServerOption,
  )
    .option(...ATTEMPT)
    .addOption(new Option('--follow', 'print its turns as they happen, until it is over').conflicts('attempt'))
    .option('--full', 'cut no long text')
    .option('--workspace <file>', 'save the final workspace as a .tar.gz');

  withDecisionOptions(
    command('override <trial>', "override a trial's verdict, or one check's", () => import('../commands/override.ts'))
      .option('--check <name>', 'only this check; the score then follows from all of them')
      .addOption(new Option('--pass', 'give it 1').conflicts(['fail', 'score']))
      .addOption(new Option('--fail', 'give it 0').conflicts('score'))
      .option('--score <score>', 'give it this, from 0 to 1', parseScore),
    "take back the trial's overrides, or that of --check",
    ['pass', 'fail', 'score'],
  );

  withDecisionOptions(
    command('set-aside <test>', "take a test out of a run's scores", () => import('../commands/set-aside.ts')).option(
      '--run <run>',
      'whose test is meant (default: the latest)',
    ),
    'count it again',
  );

  command(
    'overrides [run]',
    "list a run's overridden trials, and its tests that are set aside",
    () => import('../commands/overrides.ts'),
    withServerOption,
  );

  command(
    'shell <trial|suite> [command...]',
    "open a container with a trial's workspace, or with a test's starting state",
    () => import('../commands/shell.ts'),
    withServerOption,
  )
    .option('--hidden', "add the hidden files, and be the checks' user")
    .option('--step <n>', 'of a test with several (default: the last that was reached)', parsePositiveInteger)
    .optionsGroup('For a trial:')
    .option('--start', "the starting state, in place of the agent's work")
    .option(...ATTEMPT)
    .option('--trust', "for a run from a bundle or a server: let its test's code run on this machine")
    .optionsGroup('For a suite:')
    .option('--test <glob>', 'the test, if the suite has several', appendValue)
    .option(...ENV)
    .option('--allow-network', 'let a test that asks for it reach any public host');

  command('view', 'serve the dashboard for the store on this machine', () => import('../commands/view.ts'))
    .option(...LISTEN, DEFAULT_VIEW_LISTEN)
    .option('--overrides', 'with a token: let whoever has it override verdicts')
    .option('--no-overrides', 'without a token: let nobody override verdicts');

  command('export [run]', 'write out every trial of a run', () => import('../commands/export.ts'), withServerOption)
    .option(
      '--format <name>',
      `jsonl, csv, junit, markdown, atif, swebench, bundle for the whole run, or html for a leaderboard to publish (default: by the ending of --out, or ${DEFAULT_EXPORT_FORMAT})`,
    )
    .option('--traces', "for html: add each trial's checks and conversation, which may give the tests away")
    .option('--out <path>', 'in place of stdout; for atif and swebench, a folder or a .jsonl file');

  command(
    'import <path>',
    "add results from a bundle, our JSON Lines, a CSV file, or gptme's eval_results",
    () => import('../commands/import.ts'),
  ).option(...SERVER_BY_FLAG);
}
