// Declares the commands and their flags. A command's code is loaded only when it runs, so that --help is quick.
import { Console } from 'node:console';
import {
  DEFAULT_ADVERSARY_TIMEOUT,
  DEFAULT_ADVERSARY_TURNS,
  DEFAULT_EXPORT_FORMAT,
  DEFAULT_FROM_COMMIT_FOLDER,
  DEFAULT_FROM_COMMIT_REPEATS,
  DEFAULT_LISTED_RUNS,
  DEFAULT_LISTEN,
  DEFAULT_MAX_ITERATIONS,
  DEFAULT_MUTANTS,
  DEFAULT_STORE,
  DEFAULT_VALIDATE_REPEATS,
  DEFAULT_VIEW_LISTEN,
  EXIT,
} from '@evalfarm/api/defaults';
import { Command, CommanderError, Option } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import {
  appendLabel,
  appendValue,
  parseIterations,
  parsePositiveInteger,
  parsePositiveIntegers,
  parseScore,
  parseUsd,
} from './flag-parsers.ts';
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
  LISTEN,
  notifyOption,
  PATIENCE,
  PROJECT,
  SERVER_BY_FLAG,
  withFarmOptions,
  withGateOptions,
  withNotifyOptions,
  withRequiredRedis,
  withRunFilters,
  withServerOption,
  withStoppingOptions,
  withSweepFile,
  withTestFilters,
  withTestOptions,
  withTestSelection,
  withTrialFilters,
} from './flags.ts';
import { toApiOptions } from './options.ts';
import { exitWhenFlushed, watchOutput } from './stdio.ts';

type Loader = () => Promise<{ default(...args: never[]): Promise<number> | number }>;

const program = new Command('evalfarm')
  .description('Runs coding agents on suites of tests, each in its own container, and scores their work.')
  .version(manifest.version, '--version', 'print the version')
  // Commander echoes an unknown flag with its value, which may be a URL with a password, or a webhook's, so those parts are hidden.
  .configureOutput({
    outputError: (text, write) => write(text.replace(/\/\/.*@/g, '//…@').replace(/(\/\/[^/?\s']*[/?])[^\s']+/g, '$1…')),
  })
  .exitOverride();

function command(usage: string, description: string, load: Loader): Command {
  return program
    .command(usage)
    .description(description)
    .option('--json', 'print one JSON value on stdout')
    .option('--store <folder>', 'where runs are kept', DEFAULT_STORE)
    .action(async (...args) => {
      // Commander passes the arguments, then the flags, then the command.
      const options = { ...toApiOptions(args.at(-2)), command: [program.name(), ...process.argv.slice(2)] };
      const given = [...args.slice(0, -2), options];
      process.exitCode = await (await load()).default(...(given as never[]));
    });
}

withGateOptions(
  withFarmOptions(
    withStoppingOptions(
      withTestOptions(
        withNotifyOptions(
          withSweepFile(command('run [suite...]', 'run tests × targets × repeats', () => import('./commands/run.ts'))),
        ),
      ),
    ),
  ),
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
  () => import('./commands/generate-eval.ts'),
)
  .option('-m, --model <provider/name>', 'who writes them (default: the last one, or one that has a key)')
  .option(...PROJECT)
  .option(...IMAGE)
  .option(...INSTALL)
  .option('--save <folder>', 'also keep it as a test for a suite; with no description, the harness as it is');

command(
  'from-commit <commit>',
  'turn a commit that fixed something and changed tests into a test',
  () => import('./commands/from-commit.ts'),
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

withGateOptions(
  withFarmOptions(
    withNotifyOptions(command('resume [run]', 'finish a run that was stopped', () => import('./commands/resume.ts'))),
  ),
)
  .option(...DETACH)
  .addOption(applyOption())
  .option(...PROJECT)
  .option('--trust', 'for a run from a bundle: let its checks and agents run, which are code')
  .option('--retry-errors', 'also run the trials that ended in an error again')
  .option(...BUDGET)
  .option(...PATIENCE)
  .option(...CONCURRENCY)
  .option(...IMAGE_CACHE);

withFarmOptions(
  command('rerun <trial>', 'run one trial again, in place of its result', () => import('./commands/rerun.ts')),
)
  .option(...DETACH)
  .option('--trust', 'for a run from a bundle: let its checks and agents run, which are code')
  .option(...BUDGET)
  .option(...PATIENCE)
  .option(...IMAGE_CACHE);

withFarmOptions(
  command('cancel [run]', "stop a run's trials, on every worker", () => import('./commands/cancel.ts')),
).option('--trial <trial>', 'stop only this trial, and let the run go on');

withServerOption(
  command('sweep [run]', 'print a run as a sweep file, for "run -f"', () => import('./commands/sweep.ts')),
).option('--out <path>', 'in place of stdout');

withRunFilters(withServerOption(command('runs', 'list the runs, newest first', () => import('./commands/runs.ts'))))
  .option('--limit <n>', 'at most this many', parsePositiveInteger, DEFAULT_LISTED_RUNS)
  .option('--all', 'every run that matches');

withServerOption(command('rename <run> [name]', 'give a run a name', () => import('./commands/rename.ts'))).option(
  '--remove',
  'take its name away',
);

withServerOption(
  command('label <run> [label...]', 'give a run labels, as KEY=VALUE or KEY', () => import('./commands/label.ts')),
).option('--remove <key>', 'take this label away (repeatable)', appendValue);

withServerOption(
  command(
    'delete <run...>',
    'delete runs, with their conversations and workspaces',
    () => import('./commands/delete.ts'),
  ),
);

withTestSelection(
  command('list [suite...]', 'list the suites, or the tests of some', () => import('./commands/list.ts')),
).option(...ENV);

withTestOptions(
  command(
    'validate <suite...>',
    'prove that checks tell right solutions from wrong ones',
    () => import('./commands/validate.ts'),
  ),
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

withServerOption(
  command(
    'status [run]',
    "show a run's progress, spend and waits, and the workers",
    () => import('./commands/status.ts'),
  ),
);

withGateOptions(
  withServerOption(
    command('report [run]', "show a run's scores and failed checks", () => import('./commands/report.ts')),
  ),
)
  .option('--by <what>', 'break it down by suite, tag, test, check, agent or model')
  .addOption(
    new Option('--trend', 'follow targets across runs, and tell flaky tests from regressed').conflicts(['by', 'k']),
  )
  .option('--k <list>', 'the k of pass@k and pass^k, such as 1,5', parsePositiveIntegers)
  .option('--all', 'list every failed check');

withRunFilters(
  withServerOption(
    command(
      'leaderboard [run]',
      "rank every target by its latest work, in any run, on one run's tests",
      () => import('./commands/leaderboard.ts'),
    ),
  ),
).option('--include-changed', 'also count work from before a test or an agent was changed');

withServerOption(
  command(
    'reprice [run]',
    "fill in one run's unknown costs, or every run's, from the prices in evalfarm.yaml",
    () => import('./commands/reprice.ts'),
  ),
);

withServerOption(
  command(
    'compare <a> <b>',
    'compare two runs, exported files, targets, agents or models, test by test',
    () => import('./commands/compare.ts'),
  ),
).option('--run <run>', 'whose targets are meant (default: the latest)');

withServerOption(
  command('audit [run]', 'point at likely bugs in the tests themselves', () => import('./commands/audit.ts')),
).option('--all', 'list every finding');

withFarmOptions(
  withTestFilters(
    withNotifyOptions(
      command(
        'regrade [run]',
        "grade a run's stored work again, without its agents",
        () => import('./commands/regrade.ts'),
      ),
    ),
  ),
)
  .option(JUDGE[0], `${JUDGE[1]} (default: the run's own)`)
  .option(...ENV)
  .option(...PATIENCE)
  .option('--trust', 'for a run from a bundle: grade with the checks in it, which are code')
  .option('--suite <suite>', 'where the tests are now (default: where they were; repeatable)', appendValue)
  .option('--allow-network', 'let the tests that ask for it reach any public host')
  .option(...DETACH)
  .option(...CONCURRENCY)
  .option(...IMAGE_CACHE);

withTrialFilters(
  command(
    'search <text> [run]',
    'find a text in conversations, commands, outputs and reasons',
    () => import('./commands/search.ts'),
  ),
)
  .option('--in <place>', 'only conversation, commands, outputs or reasons (repeatable)', appendValue)
  .option('--all-runs', 'every run, newest first, in place of one')
  .option('--limit <n>', 'at most this many trials (default: 20)', parsePositiveInteger)
  .option('--all', 'every trial that matches')
  .option('--after <trial>', 'go on where an earlier search stopped');

withTrialFilters(
  command('failures [run]', "group a run's failures and errors by cause", () => import('./commands/failures.ts')),
)
  .option('--limit <n>', 'at most this many causes (default: 20)', parsePositiveInteger)
  .option('--all', 'list every cause');

withServerOption(
  command(
    'show <trial> [other]',
    "show a trial's checks, conversation and attempts, or compare two trials",
    () => import('./commands/show.ts'),
  ),
)
  .option('--attempt <n>', 'an earlier attempt, from 1', parsePositiveInteger)
  .addOption(new Option('--follow', 'print its turns as they happen, until it is over').conflicts('attempt'))
  .option('--full', 'cut no long text')
  .option('--workspace <file>', 'save the final workspace as a .tar.gz');

function withDecisionOptions(base: Command, undo: string, decides: string[] = []): Command {
  return withServerOption(base)
    .option('--reason <text>', 'why')
    .option('--by <name>', 'who decides (default: you)')
    .addOption(new Option('--undo', undo).conflicts(['reason', 'by', ...decides]));
}

withDecisionOptions(
  command('override <trial>', "override a trial's verdict, or one check's", () => import('./commands/override.ts'))
    .option('--check <name>', 'only this check; the score then follows from all of them')
    .addOption(new Option('--pass', 'give it 1').conflicts(['fail', 'score']))
    .addOption(new Option('--fail', 'give it 0').conflicts('score'))
    .option('--score <score>', 'give it this, from 0 to 1', parseScore),
  "take back the trial's overrides, or that of --check",
  ['pass', 'fail', 'score'],
);

withDecisionOptions(
  command('set-aside <test>', "take a test out of a run's scores", () => import('./commands/set-aside.ts')).option(
    '--run <run>',
    'whose test is meant (default: the latest)',
  ),
  'count it again',
);

withServerOption(
  command(
    'overrides [run]',
    "list a run's overridden trials, and its tests that are set aside",
    () => import('./commands/overrides.ts'),
  ),
);

withServerOption(
  command(
    'shell <trial|suite> [command...]',
    "open a container with a trial's workspace, or with a test's starting state",
    () => import('./commands/shell.ts'),
  ),
)
  .option('--hidden', "add the hidden files, and be the checks' user")
  .option('--step <n>', 'of a test with several (default: the last that was reached)', parsePositiveInteger)
  .optionsGroup('For a trial:')
  .option('--start', "the starting state, in place of the agent's work")
  .option('--attempt <n>', 'an earlier attempt, from 1', parsePositiveInteger)
  .option('--trust', "for a run from a bundle or a server: let its test's code run on this machine")
  .optionsGroup('For a suite:')
  .option('--test <glob>', 'the test, if the suite has several', appendValue)
  .option(...ENV)
  .option('--allow-network', 'let a test that asks for it reach any public host');

command('view', 'serve the dashboard for the store on this machine', () => import('./commands/view.ts'))
  .option(...LISTEN, DEFAULT_VIEW_LISTEN)
  .option('--overrides', 'with a token: let whoever has it override verdicts')
  .option('--no-overrides', 'without a token: let nobody override verdicts');

withServerOption(command('export [run]', 'write out every trial of a run', () => import('./commands/export.ts')))
  .option(
    '--format <name>',
    `jsonl, csv, junit, markdown, atif, swebench, bundle for the whole run, or html for a leaderboard to publish (default: by the ending of --out, or ${DEFAULT_EXPORT_FORMAT})`,
  )
  .option('--traces', "for html: add each trial's checks and conversation, which may give the tests away")
  .option('--out <path>', 'in place of stdout; for atif and swebench, a folder or a .jsonl file');

command(
  'import <path>',
  "add results from a bundle, our JSON Lines, a CSV file, or gptme's eval_results",
  () => import('./commands/import.ts'),
).option(...SERVER_BY_FLAG);

withRequiredRedis(command('worker', "run a fleet's trials on this machine", () => import('./commands/worker.ts')))
  .option('--slots <n>', CONCURRENCY[1], parsePositiveInteger)
  .option(...IMAGE_CACHE)
  .option('--listen <host:port>', 'serve /metrics and /healthz')
  .option('--lock <duration>', 'how long it may be silent before its trials go to others (default: 30s)');

withRequiredRedis(
  command(
    'scheduler',
    "keep a fleet's runs going, and serve the API and the dashboard",
    () => import('./commands/scheduler.ts'),
  ),
)
  .option(...LISTEN, DEFAULT_LISTEN)
  .addOption(notifyOption("every run's end, pauses and spent budget"));

withServerOption(
  command(
    'backup <file>',
    'copy the whole store into one file, while runs go on',
    () => import('./commands/backup.ts'),
  ),
).option('--force', 'replace the file if it exists');

command('gc', 'remove unused artifacts, and orphaned containers and volumes', () => import('./commands/gc.ts'))
  .option('--older-than <age>', 'also remove the runs, cached images and agents of this age, such as 30d')
  .option('--dry-run', 'list them, and remove nothing')
  .option(...SERVER_BY_FLAG);

command('init', 'write a first config and suite into this folder', () => import('./commands/init.ts'));
command('doctor', 'check Redis, Docker, the image, the config and the keys', () => import('./commands/doctor.ts'))
  .option(
    '-m, --model <provider/name>',
    'also call this model, to see that it answers and calls tools (repeatable)',
    appendValue,
  )
  .option('--agent <name>', 'also prove this agent, for free, against the mock provider (repeatable)', appendValue)
  .option('--model-name <name>', 'the name that the mock answers to, since agents choose their tools by it')
  .option('--image <name>', 'prove it in this image, in place of the default one');

// Suites are code, and whatever they log must not end up among the results.
globalThis.console = new Console(process.stderr);
watchOutput();

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
  else process.exitCode = (await import('./output/failure.ts')).reportFailure(error);
}
// A suite may have left a timer or a socket open, so the process does not end by itself.
exitWhenFlushed();
