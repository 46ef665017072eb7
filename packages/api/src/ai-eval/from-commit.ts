import { randomUUID } from 'node:crypto';
import { realpathSync, renameSync, rmSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import {
  chooseRunner,
  describeCommit,
  type FixEnvironment,
  type FixSelection,
  type FixTask,
  folderNameOf,
  isManifest,
  namesMissingFromPrompt,
  promptOf,
  type RunnerSelection,
  readFix,
  type SortedCases,
  sortCases,
  writeFixFolder,
} from '@evalfarm/ai-eval';
import { solutionTarget } from '@evalfarm/scheduler';
import { NOP, oneLine, parseInput, plural, REFERENCE, shortList, UserError } from '@evalfarm/shared';
import { imageName } from '@evalfarm/suites';
import * as z from 'zod';
import { DEFAULT_FROM_COMMIT_FOLDER, DEFAULT_FROM_COMMIT_REPEATS } from '../defaults.ts';
import { cwdOf, type FolderOptions, type ProgressOptions } from '../options.ts';
import { ProbeRunner } from '../runners/probe-runner.ts';
import { assertNewOrEmpty } from './new-folder.ts';

export interface FromCommitOptions
  extends Pick<FolderOptions, 'cwd'>,
    Pick<ProgressOptions, 'onMessage' | 'signal'>,
    FixSelection,
    RunnerSelection,
    FixEnvironment {
  /** A repository's folder, or a git URL. Default: `cwd`. */
  repository?: string;
  /** A new or empty folder for the test. Default: one in evals/history that is named after the commit. */
  out?: string;
  /** How often the tests run, both before and after the commit. Default 3. */
  repeats?: number;
}

export interface CommitTest extends SortedCases {
  folder: string;
  commit: string;
  parent: string;
  prompt: string;
  /** The test files that the agent does not see. */
  hidden: string[];
  /** Names that the commit brings in and its tests use, and that the prompt does not give. */
  missingFromPrompt: string[];
}

const REFERENCE_TARGET = solutionTarget(REFERENCE);

const [text, texts] = [z.string(), z.array(z.string().min(1))];
const optionsSchema = z
  .object({
    repository: text,
    out: text,
    image: z.union([z.literal(''), imageName]),
    install: text,
    setup: text,
    user: text,
    allTests: z.boolean(),
    installFiles: texts,
    exclude: texts,
    hidden: texts,
    junit: texts,
  })
  .partial();

export async function fromCommit(name: string, options: FromCommitOptions): Promise<CommitTest> {
  parseInput(optionsSchema, options, 'the options of fromCommit');
  const { repository = '.', repeats = DEFAULT_FROM_COMMIT_REPEATS, onMessage = () => {} } = options;
  if (Boolean(options.run) !== Boolean(options.junit?.length))
    throw new UserError(
      '--run and --junit go together: the command that runs the tests, and the report that it writes.',
    );
  if (options.run && options.allTests) throw new UserError('--all-tests does not go with --run, which says what runs.');
  const cwd = realpathSync(cwdOf(options));
  const fix = await readFix(repository, name, cwd, options);
  const folder = options.out ?? join(DEFAULT_FROM_COMMIT_FOLDER, folderNameOf(fix));
  assertNewOrEmpty(
    options.out === undefined ? 'This commit has a test already. For another, give --out' : '--out',
    folder,
    options,
  );
  const task = { fix, runner: chooseRunner(fix, options), environment: options };
  const manifests = fix.solution.map(({ path }) => path).filter(isManifest);
  if (manifests.length > 0)
    onMessage(`The commit changes ${shortList(manifests)}. Only the dependencies from before it are installed.`);

  await using runner = new ProbeRunner(cwd, options);
  const { url, publicUrl, workTree, gitDir } = fix.commit;
  const source = url ?? workTree ?? gitDir;
  const probe = runner.newFolder();
  await writeFixFolder(probe, task, source);
  onMessage(`Running the tests ${plural(repeats, 'time')} before ${describeCommit(fix)}, and as often after it.`);
  const before = await runner.probe(probe, [NOP], repeats);
  const after = await runner.probe(probe, [REFERENCE_TARGET], repeats);
  const cases = sortCases(
    fix,
    before.map(({ checks }) => checks),
    after.map(({ checks }) => checks),
  );
  // The earlier trials are not timed, since they may have waited for an image.
  const measured = { cases, slowestMs: Math.max(...after.map(({ durationMs }) => durationMs ?? 0)) };

  const draft = runner.newFolder();
  await writeFixFolder(draft, task, source, measured);
  await assertProven(runner, draft);
  const path = resolve(cwd, folder);
  await saveWhole(path, task, publicUrl ?? pathFrom(path, source), measured);
  return {
    folder,
    commit: fix.commit.id,
    parent: fix.parent,
    prompt: promptOf(fix),
    hidden: [...fix.hidden.keys()],
    ...cases,
    missingFromPrompt: namesMissingFromPrompt(fix),
  };
}

/** The finished test runs the cases in two checks, one after the other, which a probe did not. */
async function assertProven(runner: ProbeRunner, folder: string): Promise<void> {
  for (const { agent, checks } of await runner.probe(folder, [NOP, REFERENCE_TARGET], 1)) {
    const wrong = checks.find(({ score, weight }) => score !== (agent === REFERENCE || weight === 0 ? 1 : 0));
    if (!wrong) continue;
    const what = `${wrong.score === 1 ? 'passed' : 'failed'} ${agent === REFERENCE ? 'after' : 'before'} the commit`;
    throw new UserError(
      `In a last run, "${oneLine(wrong.name)}" ${what}, though it had not until then. If it is flaky, a higher -n will leave it out. ${oneLine(wrong.reason ?? '', 500)}`.trim(),
    );
  }
}

/** It starts with a dot, so that a colon in it cannot make it look like a URL. */
function pathFrom(folder: string, target: string): string {
  const path = relative(folder, target);
  return path.startsWith('..') ? path : `./${path}`;
}

/** The folder appears whole or not at all. A rename cannot replace one that was filled meanwhile. */
async function saveWhole(
  folder: string,
  task: FixTask,
  repository: string,
  measured: Parameters<typeof writeFixFolder>[3],
): Promise<void> {
  const temporary = join(dirname(folder), `.evalfarm-${randomUUID()}`);
  try {
    await writeFixFolder(temporary, task, repository, measured);
    assertNewOrEmpty('--out', folder, {});
    renameSync(temporary, folder);
  } finally {
    rmSync(temporary, { recursive: true, force: true });
  }
}
