import {
  DEFAULT_FROM_COMMIT_FOLDER,
  DEFAULT_FROM_COMMIT_REPEATS,
  DEFAULT_MAX_ITERATIONS,
} from '@evalfarm/api/defaults';
import { appendLabel, appendValue, parseIterations, parsePositiveInteger } from '../flag-parsers.ts';
import {
  applyOption,
  BUDGET,
  CONCURRENCY,
  DETACH,
  ENV,
  IMAGE,
  IMAGE_CACHE,
  INSTALL,
  JUDGE,
  PATIENCE,
  PROJECT,
  TRUST,
  withFarmOptions,
  withGateOptions,
  withNotifyOptions,
  withStoppingOptions,
  withSweepFile,
  withTestOptions,
} from '../flags.ts';
import { command } from './program.ts';

/** Starting and stopping trials, and having tests written. */
export function declareRunCommands(): void {
  command(
    'run [suite...]',
    'run tests × targets × repeats',
    () => import('../commands/run.ts'),
    withSweepFile,
    withNotifyOptions,
    withTestOptions,
    withStoppingOptions,
    withFarmOptions,
    withGateOptions,
  )
    .hook('preAction', async (command) => {
      const { server, redis, dryRun } = command.opts();
      if (!server && !redis && !dryRun) (await import('@evalfarm/api/prefork')).preforkFarm();
    })
    .option('-m, --model <provider/name>', 'a model, with settings such as ?temperature=0 (repeatable)', appendValue)
    .option(
      '-a, --agent <name>',
      'builtin (the default), direct, claude-code, codex, gemini-cli, opencode, gptme, reference, nop, solution:<name> or your own; name@version pins one (repeatable)',
      appendValue,
    )
    .option(...JUDGE)
    .option(...ENV)
    .option('-n, --repeats <n>', 'trials for each test and target', parsePositiveInteger, 1)
    .option(...CONCURRENCY)
    .option(...IMAGE_CACHE)
    .option(...BUDGET)
    .option(...PATIENCE)
    .option(...DETACH)
    .option('--name <name>', "stands for the run's id, until a later run has the same name")
    .option('--label <key[=value]>', 'a label to find the run by (repeatable)', appendLabel)
    .option('--reuse', 'take the matching trials from the store, and run only the rest')
    .option('--no-reuse', 'run every trial, though the sweep file says "reuse"')
    .option('--dry-run', 'print the plan and what it may cost, and run nothing')
    .option('--timeout <duration>', "the agent's time for each prompt, such as 5m, in place of the tests' own")
    .option('--max-turns <n>', "model calls for each prompt, in place of the tests' own", parsePositiveInteger)
    .optionsGroup('For "run ai-eval", after generate-eval:')
    .option(
      '--max-iter <n>',
      `prompts for each agent, with the failures fed back (default: ${DEFAULT_MAX_ITERATIONS})`,
      parseIterations,
    )
    .addOption(applyOption())
    .option(...PROJECT)
    .option(...IMAGE)
    .option(...INSTALL);

  command(
    'generate-eval [description]',
    'have a model write the tests for a requirement',
    () => import('../commands/generate-eval.ts'),
  )
    .option('-m, --model <provider/name>', 'who writes them (default: the last one, or one that has a key)')
    .option(...PROJECT)
    .option(...IMAGE)
    .option(...INSTALL)
    .option('--save <folder>', 'also keep it as a test for a suite; with no description, the harness as it is');

  command(
    'from-commit <commit>',
    'turn a commit that fixed something and changed tests into a test',
    () => import('../commands/from-commit.ts'),
  )
    .option('--repository <path or URL>', 'where the commit is (default: this folder)')
    .option('--out <folder>', `a new or empty folder for the test (default: one in ${DEFAULT_FROM_COMMIT_FOLDER})`)
    .option(
      '-n, --repeats <n>',
      'runs before and after the commit, to find flaky cases',
      parsePositiveInteger,
      DEFAULT_FROM_COMMIT_REPEATS,
    )
    .option('--all-tests', 'run every test file, and not only those that the commit changed')
    .option('--hidden <glob>', 'the files that belong to the tests (default: the usual names; repeatable)', appendValue)
    .option('--exclude <glob>', 'files to leave out of the workspace (repeatable)', appendValue)
    .optionsGroup('In place of the defaults for pytest, node:test, vitest, jest, mocha and Go:')
    .option('--run <command>', 'runs the tests, and writes JUnit XML')
    .option('--junit <path>', 'that report, or a pattern for several (repeatable)', appendValue)
    .option(...IMAGE)
    .option(...INSTALL)
    .option('--install-file <glob>', 'files that the install needs besides the manifests (repeatable)', appendValue)
    .option('--setup <command>', 'prepares the workspace before each trial, with all its files and no network')
    .option('--user <name>', 'who the agent and the tests run as');

  command(
    'resume [run]',
    'finish a run that was stopped',
    () => import('../commands/resume.ts'),
    withNotifyOptions,
    withFarmOptions,
    withGateOptions,
  )
    .option(...DETACH)
    .addOption(applyOption())
    .option(...PROJECT)
    .option(...TRUST)
    .option('--retry-errors', 'also run the trials that ended in an error again')
    .option(...BUDGET)
    .option(...PATIENCE)
    .option(...CONCURRENCY)
    .option(...IMAGE_CACHE);

  command(
    'rerun <trial>',
    'run one trial again, in place of its result',
    () => import('../commands/rerun.ts'),
    withFarmOptions,
  )
    .option(...DETACH)
    .option(...TRUST)
    .option(...BUDGET)
    .option(...PATIENCE)
    .option(...IMAGE_CACHE);

  command(
    'cancel [run]',
    "stop a run's trials, on every worker",
    () => import('../commands/cancel.ts'),
    withFarmOptions,
  ).option('--trial <trial>', 'stop only this trial, and let the run go on');
}
