import {
  type AgentRun,
  allPassed,
  type CheckLog,
  type CheckResult,
  type CheckSpec,
  decompress,
  oneLine,
  type StepSpec,
} from '@evalfarm/shared';
import type { Attempt } from '../trial/attempt.ts';
import { TestFault } from '../trial/control.ts';
import { CheckLogger, withinTrialLimit } from './check-log.ts';
import { failure } from './check-score.ts';
import { type CheckOutcome, CheckSession } from './check-session.ts';
import type { StepWork } from './grade.ts';
import type { CheckedContainer } from './grading-container.ts';
import type { Question } from './judge-prompt.ts';
import type { CheckScore } from './messages.ts';
import { failAll } from './score.ts';
import { codeFor } from './thread-pool.ts';

/** A check's result, in which a judge has yet to decide if `question` is set. */
export type UnjudgedResult = CheckResult & { question?: Question };

export interface CheckRun {
  checks: UnjudgedResult[];
  /** The first check that gave no verdict. It has a 0 in `checks`, which stands only if the agent broke it. */
  brokenCheck?: TestFault;
}

const NOT_RUN = 'not run, since an earlier check failed';
const MAX_CRITERION_NAME_CHARS = 120;
/** More would push the commands of a large group out of its log. */
const MAX_LOGGED_REASONS = 20;

/** Runs one step's check functions, in order. */
export async function runChecks(attempt: Attempt, work: StepWork, container: CheckedContainer): Promise<CheckRun> {
  const { test, blobs, threads, limits, control, evidence } = attempt;
  const { stepIndex, agentRun } = work;
  const step = test.steps[stepIndex] as StepSpec;
  const compressed = await blobs.bytes(test.code);
  // The data of such a step names one of evalfarm's formats, whose checks are made anew from it each time.
  const source = { hash: test.code, isStateless: Object.hasOwn(step.data ?? {}, 'format') };
  const outputs = { stdout: '', stderr: '', exitCode: 0, ...agentRun.run, answer: agentRun.answer, trace: work.turns };
  const request = { test: test.name, stepIndex, data: step.data, outputs };
  const run: CheckRun = { checks: [] };
  const onBroken = (error: unknown): CheckOutcome => {
    if (!(error instanceof TestFault)) throw error;
    const reason = control.reasonForZero(attempt, error);
    run.brokenCheck ??= error;
    return { scores: [failure(reason)] };
  };
  const logs: CheckLog[] = [];
  evidence.checkLogs[stepIndex] = logs;
  const remaining = [...step.checks];
  const runCheck = async (session: CheckSession, check: CheckSpec): Promise<void> => {
    const logger = new CheckLogger(stepIndex, check.name);
    let hasPassed = false;
    try {
      const outcome = await session.run(check.name, logger).catch(onBroken);
      run.checks.push(...resultsOf(check, outcome.scores));
      hasPassed = outcome.scores.every(({ score, toJudge }) => score === 1 || toJudge !== undefined);
      logOutcome(logger, outcome, step, agentRun);
      if (test.failFastMs && !hasPassed) run.checks.push(...failAll(remaining.splice(0), NOT_RUN));
    } finally {
      // The checks of a patch share one run of the tests, which is in the log of the first.
      if ((!hasPassed || test.gradesPatch) && logger.log.entries.length > 0)
        logs.push(withinTrialLimit(logger.log, evidence.checkLogs.flat()));
    }
  };
  // A thread is discarded when a check in it is abandoned, so the remaining checks get a new one.
  while (remaining.length > 0) {
    await threads.use(async (thread) => {
      const code = await codeFor(thread, source, async () => (await decompress(compressed)).toString());
      using session = new CheckSession(thread, { ...request, code }, container, limits.checkTimeoutMs);
      for (let check = remaining.shift(); check; check = session.isAbandoned ? undefined : remaining.shift())
        await runCheck(session, check);
    });
  }
  if (test.gradesPatch && allPassed(run.checks)) logs.length = 0;
  return run;
}

/** Adds what a check had besides its calls, and what its result has to cut. */
function logOutcome(logger: CheckLogger, { scores, seen = {} }: CheckOutcome, step: StepSpec, { run }: AgentRun): void {
  if (seen.stdout !== undefined && step.run && run) logger.addCommand(step.run, run);
  // A short answer is already in the result, and most failed questions then need no log.
  const isInResult = logger.log.entries.length === 0 && scores.some(({ output }) => output === seen.answer);
  if (seen.answer && !isInResult) logger.add('answer', seen.answer);
  const cut = scores.filter(({ score, wholeReason }) => score < 1 && wholeReason);
  for (const { member, wholeReason = '' } of cut.slice(0, MAX_LOGGED_REASONS))
    logger.add('reason', wholeReason, member);
}

function resultsOf({ name, weight, bare, rubric }: CheckSpec, scores: CheckScore[]): UnjudgedResult[] {
  if (rubric) {
    const { criteria, guidance } = rubric;
    const { toJudge: text, wholeReason: _, ...scored } = scores[0] as CheckScore;
    return criteria.map((criterion, index) => ({
      name: criteria.length === 1 ? name : `${name}: ${index + 1}. ${oneLine(criterion, MAX_CRITERION_NAME_CHARS)}`,
      weight: weight / criteria.length,
      ...scored,
      ...(text !== undefined && { question: { criterion, guidance, text } }),
    }));
  }
  return scores.map(({ member, wholeReason: _, ...scored }) => ({
    name: member === undefined ? name : bare ? member : `${name}: ${member}`,
    weight: weight / scores.length,
    ...scored,
  }));
}
