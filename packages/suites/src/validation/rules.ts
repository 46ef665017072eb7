import {
  type AttemptResult,
  type BlobHash,
  type CheckResult,
  NOP,
  NOT_REACHED,
  parseTrace,
  solutionAgent,
} from '@evalfarm/shared';
import type { LoadedTest } from '../compile.ts';
import { DOES_NOT_APPLY } from '../patch-solution.ts';
import { HISTORY_PROBE, leakedFiles, type Workspace } from './git-history.ts';
import { type JudgeAgreement, judgeAgreement } from './judge-agreement.ts';

/** How one solution scored. With several repeats, this is the worst of them. */
export interface SolutionRow {
  solution: string;
  expected: 'pass' | 'fail' | 'zero';
  trial: string;
  /** Null if a repeat has no score. */
  score: number | null;
  checks: CheckResult[];
}

export interface TestValidation {
  suite: string;
  test: string;
  rows: SolutionRow[];
  problems: string[];
  /** Null for a test with no rubric. */
  judge: JudgeAgreement | null;
}

export interface ValidationTrial {
  id: string;
  /** The result of the attempt that counts for the trial. */
  result: AttemptResult | undefined;
}

/** Gives access to the trials and blobs of one test in a validation run. */
export interface ValidationResults {
  trialsBy(agent: string): ValidationTrial[];
  blob(hash: BlobHash): Buffer | undefined;
  /** The workspace after that many steps. Undefined if it was too large to store. */
  workspace(result: AttemptResult, stepCount: number): Promise<Workspace | undefined>;
}

const STRICT_CHECK_COUNT = { min: 3, max: 6 };
const HARD_CODED = /hard-?coded/;

/** Says whether a test's checks tell right solutions from wrong ones. */
export async function validateTest(
  test: LoadedTest,
  results: ValidationResults,
  strict: boolean,
): Promise<TestValidation> {
  const { trialsBy } = results;
  const { solutions, name } = test.spec;
  const assessed = [
    ...solutions.map((one) =>
      assessSolution(one.name, one.right ? 'pass' : 'fail', trialsBy(solutionAgent(one.name)), strict),
    ),
    assessSolution(NOP.agent, 'zero', trialsBy(NOP.agent), strict),
  ];
  const rows = assessed.map(({ row }) => row);
  const rightTrials = solutions
    .filter(({ right }) => right)
    .flatMap((one) => trialsBy(solutionAgent(one.name)).slice(0, 1));
  const problems = [
    ...strictProblems(test, strict),
    ...(rightTrials.length > 0 ? [] : ['it has no right solution, so nothing shows that it can be passed']),
    ...assessed.flatMap(({ problem }) => problem ?? []),
    ...unprovenChecks(test, rows, strict),
    ...(await historyLeaks(results, rightTrials)),
  ];
  const scored = solutions.flatMap(({ name, right }) =>
    trialsBy(solutionAgent(name)).flatMap(({ result }) =>
      result?.outcome.status === 'scored' ? { right, checks: result.outcome.checks } : [],
    ),
  );
  return { suite: test.suite, test: name, rows, problems, judge: judgeAgreement(scored) };
}

function assessSolution(
  solution: string,
  expected: SolutionRow['expected'],
  trials: ValidationTrial[],
  strict: boolean,
): { row: SolutionRow; problem?: string } {
  const scoreOf = ({ result }: ValidationTrial): number =>
    result?.outcome.status === 'scored' ? result.outcome.score : -1;
  const worst = trials.reduce((a, b) => (scoreOf(b) < scoreOf(a) ? b : a));
  const outcome = worst.result?.outcome;
  const row = { solution, expected, trial: worst.id, score: null, checks: [] };
  if (outcome?.status !== 'scored')
    return {
      row,
      problem: `${solution} has no score: ${outcome?.status === 'error' ? outcome.message : 'it did not run'}`,
    };

  const { score, passed, checks, ended } = outcome;
  const failed = checks.find((check) => check.score < 1);
  const passes = trials.filter((trial) => scoreOf(trial) === 1).length;
  const flaky = passes > 0 ? ` in some repeats, though it passes ${passes} of ${trials.length}` : '';
  const problem = {
    pass:
      failed &&
      `the right solution ${solution} fails "${failed.name}"${flaky}${failed.reason ? `: ${failed.reason}` : ''}`,
    fail: passed ? `the wrong solution ${solution} passes every check` : undefined,
    zero:
      score > 0
        ? `doing nothing scores ${score.toFixed(2)}, by "${checks.find((check) => check.score * check.weight > 0)?.name}"`
        : undefined,
  }[expected];
  // A wrong solution whose own script breaks fails for the wrong reason, and proves nothing.
  const crash =
    strict && expected === 'fail' && ended === 'crash'
      ? `the wrong solution ${solution} did not run through: ${worst.result?.notes.join('; ')}`
      : undefined;
  const badPatch = worst.result?.notes.find((note) => note.endsWith(DOES_NOT_APPLY));
  const unapplied = badPatch && `the solution ${solution} did not run through: ${badPatch}`;
  return { row: { ...row, score, checks }, problem: unapplied ?? problem ?? crash };
}

function unprovenChecks({ builtInChecks }: LoadedTest, rows: SolutionRow[], strict: boolean): string[] {
  if (rows.some(({ score }) => score === null)) return [];
  const failingRows = rows.filter(({ expected }) => expected === 'fail' || (expected === 'zero' && !strict));
  const failures = failingRows
    .flatMap(({ checks }) => checks)
    .filter(({ score, reason }) => score < 1 && reason !== NOT_REACHED);
  // A group that failed as a whole has failed each of its members.
  const hasFailed = (name: string): boolean =>
    failures.some((check) => check.name === name || name.startsWith(`${check.name}: `));
  return (rows.find(({ expected }) => expected === 'pass')?.checks ?? [])
    .filter(({ name }) => !hasFailed(name) && !builtInChecks.includes(name))
    .map(({ name }) => `no ${strict ? 'wrong ' : ''}solution fails "${name}", so nothing shows that it can fail`);
}

async function historyLeaks(
  { trialsBy, blob, workspace }: ValidationResults,
  rightTrials: ValidationTrial[],
): Promise<string[]> {
  const [probe] = trialsBy(HISTORY_PROBE.agent);
  const [agentRun] = parseTrace(blob(probe?.result?.trace ?? '')).acts;
  if (!agentRun) return probe ? ['its git history could not be examined'] : [];
  const objectList = agentRun.agent.stdout;
  const leaked = new Set<string>();
  for (const result of objectList ? rightTrials.flatMap((trial) => trial.result ?? []) : []) {
    if (result.snapshotTooLarge && result.snapshots.length === 0)
      return ['its git history could not be examined, since the snapshot of a solution was too large to store'];
    for (const index of result.snapshots.keys()) {
      const solved = await workspace(result, index + 1);
      for (const file of solved ? leakedFiles(objectList, solved) : []) leaked.add(file);
    }
  }
  return [...leaked].map(
    (file) =>
      `the solved ${file} is in the fixture's git history. Name the starting commit with "repository" and "commit", which keep no history, or end "setup" with: rm -rf .git && git init && git add -A && git commit -m start. If finding it is the task, set solutionInHistory`,
  );
}

/** With `strict`, how a test falls short of the standard for built-in suites. It needs no trial results. */
export function strictProblems({ spec }: LoadedTest, strict: boolean): string[] {
  if (!strict) return [];
  const checks = spec.steps.flatMap((step) => step.checks).length;
  const wrong = spec.solutions.filter(({ right }) => !right);
  return [
    (checks < STRICT_CHECK_COUNT.min || checks > STRICT_CHECK_COUNT.max) &&
      `it has ${checks} checks, not ${STRICT_CHECK_COUNT.min} to ${STRICT_CHECK_COUNT.max}`,
    spec.solutions.length - wrong.length < 2 && 'it needs a reference and another right solution',
    wrong.length < 2 && 'it needs two wrong solutions',
    !wrong.some(({ name }) => HARD_CODED.test(name)) &&
      'it needs a wrong solution named "hard-coded", which fits only the visible example',
  ].filter((problem) => problem !== false);
}
