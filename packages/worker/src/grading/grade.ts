import { setTimeout as sleep } from 'node:timers/promises';
import {
  type AgentRun,
  asFault,
  type CheckResult,
  Fault,
  formatDuration,
  messageOf,
  type StepSpec,
  type Turn,
  timerMs,
} from '@evalfarm/shared';
import { PATCH_FILE } from '@evalfarm/shared/patch';
import { isAgentsDoing } from '../blame.ts';
import { gradingUserOf } from '../sandbox/container.ts';
import type { Stopwatch } from '../sandbox/stopwatch.ts';
import { restoreWorkspace } from '../snapshots/restore.ts';
import type { Spool } from '../snapshots/spool.ts';
import { runActions, ScriptFailed } from '../trial/actions.ts';
import type { Attempt } from '../trial/attempt.ts';
import { TestFault } from '../trial/control.ts';
import { type Environment, startGradingEnvironment } from '../trial/environment.ts';
import { prepareVerifier, startVerifier } from '../trial/verifier.ts';
import { GradingContainer, NO_CONTAINER } from './grading-container.ts';
import { judgeChecks } from './judge.ts';
import { makePatch } from './patch/make-patch.ts';
import { type CheckRun, runChecks } from './run-checks.ts';
import { failAll } from './score.ts';
import { withVerifierJudge } from './verifier-judge.ts';

/** The agent's work on one step. */
export interface StepWork {
  stepIndex: number;
  /** The snapshot or, for a separate verifier, the artifacts. */
  archive: Spool;
  agentRun: AgentRun;
  /** The conversation so far. */
  turns: Turn[];
  /** The agent's container, for tests that are graded in place or have services. */
  agentEnvironment?: Environment;
}

const RETRY_DELAYS_MS = [500, 3000, 10_000].map((ms) => timerMs('gradingRetry', ms));
const MENTIONS_TIMEOUT = /\btimed?[ -]?out|timeout(error|expired)|deadline exceeded|exited with 124/i;
const MIN_STARVED_MS = 1000;

interface Grading extends CheckRun {
  /** A script that prepares the grading failed, so no check ran. */
  failedSetUp?: TestFault;
}

/** Grades one step. If a check or a script breaks, the control decides whether that is the agent's zero or an error. */
export async function grade(attempt: Attempt, work: StepWork): Promise<CheckResult[]> {
  // An earlier round of feedback may have left logs, and this grading may fail before any check runs.
  attempt.evidence.checkLogs[work.stepIndex] = [];
  const { checks: unjudged, brokenCheck, failedSetUp } = await gradeWithRetries(attempt, work);
  const checks = await judgeChecks(attempt, work.stepIndex, unjudged);
  if (failedSetUp) await attempt.control.assertAgentBrokeSetUp(attempt, work.stepIndex, failedSetUp);
  if (brokenCheck) await attempt.control.assertAgentBrokeCheck(attempt, work.stepIndex, checks, brokenCheck);
  return checks;
}

/** After a fault only the grading is retried, because the agent's work is already paid for. */
async function gradeWithRetries(attempt: Attempt, work: StepWork): Promise<Grading> {
  const { isAnswerOnly, verifier } = attempt.test.steps[work.stepIndex] as StepSpec;
  if (isAnswerOnly) return runChecks(attempt, work, NO_CONTAINER);
  if (attempt.test.grading === 'in-place' && !verifier && work.agentEnvironment)
    return gradeIn(work.agentEnvironment, attempt, work);
  // A second try would find the services as the checks of the first had left them.
  if (!verifier && work.agentEnvironment?.services) return gradeFresh(attempt, work);
  for (let tries = 0; ; tries++) {
    try {
      return await gradeFresh(attempt, work);
    } catch (error) {
      if (!(error instanceof Fault && error.retryable)) throw error;
      const delayMs = RETRY_DELAYS_MS[tries];
      if (delayMs === undefined)
        throw new Fault(error.kind, `grading failed ${tries + 1} times: ${error.message}`, false);
      await attempt.health.waitUntilHealthy(attempt.signal);
      await sleep(delayMs, null, { signal: attempt.signal });
    }
  }
}

// Not inlined in the retry loop: there, esbuild's `using` keeps an earlier error, and throws it again after a success.
async function gradeFresh(attempt: Attempt, work: StepWork): Promise<Grading> {
  const { test, evidence } = attempt;
  const step = test.steps[work.stepIndex] as StepSpec;
  if (test.gradesPatch) {
    const made = await makePatch(attempt, work.archive);
    evidence.patch = 'patch' in made ? made.patch : '';
    if ('problem' in made) return { checks: failAll(step.checks, made.problem) };
  }
  using environment = await (step.verifier
    ? startVerifier(attempt, step, work.archive)
    : startGradingEnvironment(attempt, work.agentEnvironment?.services));
  const grading = await gradeIn(environment, attempt, work);
  if (step.verifier) await environment.services?.assertUndisturbed();
  return grading;
}

async function gradeIn(environment: Environment, attempt: Attempt, work: StepWork): Promise<Grading> {
  const { test, blobs, limits } = attempt;
  const { stepIndex, agentRun } = work;
  const { sandbox, proxy } = environment;
  const step = test.steps[stepIndex] as StepSpec;
  proxy?.allow(step.gradingHosts ?? test.network.grading);
  const user = gradingUserOf(step, sandbox.spec);
  const container = new GradingContainer(sandbox, limits.checkTimeoutMs, user, test.failFastMs);
  let stopwatch: Stopwatch;
  try {
    if (test.gradesPatch) await sandbox.write(PATCH_FILE, attempt.evidence.patch as string);
    else if (step.verifier) await prepareVerifier(attempt, step, work.archive, environment);
    else if (environment !== work.agentEnvironment) await restoreWorkspace(attempt, sandbox, work.archive);
    await runActions(step.reveal, sandbox, blobs);
    // A wait for a blob would hide that the checks were starved, so it comes before the stopwatch.
    await blobs.bytes(test.code);
    stopwatch = sandbox.stopwatch();
    if (step.run) {
      const { timedOut, ...output } = await sandbox.execAgentCode({
        command: step.run,
        timeoutMs: limits.checkTimeoutMs,
      });
      agentRun.run = output;
      container.hasTimedOut = timedOut;
    }
  } catch (error) {
    const checks = failAll(step.checks, messageOf(error));
    if (isAgentsDoing(error)) return { checks };
    if (!(error instanceof ScriptFailed)) throw asFault(error, 'sandbox', 'the grading could not be set up');
    // This throws if the host ran short of memory or disk.
    await sandbox.stopProcesses();
    return { checks, failedSetUp: new TestFault('check', error.message, false) };
  }

  const run = await withVerifierJudge(attempt, step, { sandbox, container }, () => runChecks(attempt, work, container));
  try {
    if (container.startFailure) throw container.startFailure;
    const timedOut = run.checks.find(({ score, reason }) => score < 1 && MENTIONS_TIMEOUT.test(reason ?? ''));
    if (timedOut && !container.hasTimedOut && (await sandbox.isHostSaturated()))
      await assertNotStarved(timedOut, stopwatch);
    // Stopping the processes notes any limits that the graded code hit. It also ends the servers that checks started,
    // so that the agent does not find them in its next step.
    await sandbox.stopProcesses();
  } catch (error) {
    if (!isAgentsDoing(error)) throw asFault(error, 'sandbox', 'the grading failed');
  }
  return run;
}

/** A timeout inside a test, such as pytest's or that of `timeout`, runs by the wall clock, and a busy host can trip it. */
async function assertNotStarved(timedOut: CheckResult, stopwatch: Stopwatch): Promise<void> {
  const starvedMs = await stopwatch.starvedMs();
  if (starvedMs < Math.max(MIN_STARVED_MS, stopwatch.wallMs / 2)) return;
  const cause = `a busy host kept the grading waiting for ${formatDuration(starvedMs)}`;
  throw new Fault('sandbox', `the check "${timedOut.name}" failed with a timeout while ${cause}`, true);
}
