// A Harbor verifier that asks for a model calls the run's judge itself, through the judge's gateway.
import { randomUUID } from 'node:crypto';
import { AgentClock, type CallOutcome, GIVE_UP_MS, type ModelAccess, type StopCause } from '@evalfarm/models/gateway';
import {
  asFault,
  CutOff,
  Fault,
  formatDuration,
  messageOf,
  modelLabel,
  NO_VERDICT,
  type StepSpec,
} from '@evalfarm/shared';
import { fillVariables } from '../agents/adapter.ts';
import { isAgentsDoing, LEAST_PATIENCE_MS } from '../blame.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Attempt } from '../trial/attempt.ts';
import { TestFault } from '../trial/control.ts';
import type { GradingContainer } from './grading-container.ts';
import type { CheckRun } from './run-checks.ts';
import { failAll } from './score.ts';

const MAX_CALLS = 1000;
/** The checks have a timeout of their own. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
/** A verifier that timed out was not given its time, if calls took this share of it. */
const SLOW_SHARE = 0.5;
const NO_CALL = 'the verifier asks for a model, but no call of it reached the judge';
const TOO_LARGE = 413;

/**
 * Runs the checks with the judge's gateway open. Verifiers swallow a failed call and write a reward all the same, so the
 * gateway's record decides whether that reward counts.
 */
export async function withVerifierJudge(
  attempt: Attempt,
  step: StepSpec,
  { sandbox, container }: { sandbox: Sandbox; container: GradingContainer },
  runChecks: () => Promise<CheckRun>,
): Promise<CheckRun> {
  const { judge, job, control } = attempt;
  if (!step.judge) return runChecks();
  if (typeof judge !== 'object' || !job.judge) throw new Fault('check', `${NO_VERDICT}: the run has none`, false);
  const label = modelLabel(job.judge.id, job.judge.settings);
  const calls = new JudgeCalls(judge, sandbox);
  try {
    container.env = fillVariables(step.judge.env, await calls.open());
  } catch (error) {
    await calls.close();
    if (isAgentsDoing(error)) return { checks: failAll(step.checks, messageOf(error)) };
    throw asFault(error, 'sandbox', 'the grading could not be set up');
  }
  const run = await runChecks().finally(() => calls.close());

  const message = (what: string): string => `${NO_VERDICT} (${label}): ${what}`;
  const fault = calls.providerFault(container.hasTimedOut);
  if (fault) throw fault instanceof CutOff ? fault : new Fault('check', message(fault.message), false);
  const failure = calls.requestFailure();
  if (!failure) {
    if (calls.answered === 0 && run.checks.some(({ score }) => score < 1)) attempt.evidence.notes.add(NO_CALL);
    // What the judge says of the reference proves nothing about this work, so the control is not asked.
    const isJudged = calls.answered > 0 && !run.brokenCheck;
    return {
      ...run,
      checks: run.checks.map((check) => (isJudged && !check.threw ? { ...check, judge: label } : check)),
    };
  }
  if (failure.isTooLong)
    return { checks: failAll(step.checks, `the work is too long for the judge: ${failure.message}`) };
  // The agent's text or code may have caused it, which the control shows.
  const brokenCheck = new TestFault('check', message(failure.message), false);
  return { checks: failAll(step.checks, control.reasonForZero(attempt, brokenCheck)), brokenCheck };
}

function isTooLong(failure: CallOutcome['failure']): boolean {
  if (typeof failure !== 'object') return false;
  return failure.kind === 'too-long' || (failure.kind === 'rejected' && failure.status === TOO_LARGE);
}

/** The calls of one run of a verifier. */
class JudgeCalls {
  answered = 0;
  /** How the last call ended, for each question that has no answer. */
  private readonly unanswered = new Map<string, CallOutcome>();
  private readonly answeredQuestions = new Set<string>();
  private stopCause: StopCause | undefined;
  private readonly clock = new AgentClock(NO_TIMEOUT_MS, () => {});
  private readonly startedAt = performance.now();
  private readonly waitedBeforeMs: number;
  private inCalls = { ms: 0, until: 0 };

  constructor(
    private readonly judge: ModelAccess,
    private readonly sandbox: Sandbox,
  ) {
    this.waitedBeforeMs = judge.upstream.waitedMs;
  }

  /** Returns the variables that lead to the gateway. */
  async open(): Promise<Record<string, string>> {
    const { gateway, route } = this.judge;
    const port = await this.sandbox.listen((connection) => gateway.accept(connection));
    // A process of the agent's may still run, and can find the port.
    const key = `evalfarm-placeholder-${randomUUID()}`;
    gateway.open({
      step: 1,
      maxTurns: MAX_CALLS,
      clock: this.clock,
      stopAgent: (cause) => this.stop(cause),
      verifier: { key, onCallEnded: (outcome) => this.add(outcome) },
    });
    return { EVALFARM_ORIGIN: `http://127.0.0.1:${port}`, EVALFARM_API_KEY: key, EVALFARM_MODEL: route.name };
  }

  async close(): Promise<void> {
    this.clock.stop();
    const last = await this.judge.gateway.close();
    if (last instanceof Fault && !last.retryable) this.stopCause ??= last;
  }

  /** A failure that no request can cause. */
  providerFault(hasTimedOut: boolean): Fault | undefined {
    if (this.stopCause instanceof Fault) return this.stopCause;
    const slow = (what: string): Fault => new Fault('provider', what, true);
    for (const { failure, durationMs, wasHeldBack } of this.unanswered.values()) {
      if (failure instanceof Fault) return failure;
      if (failure === 'abandoned' && (wasHeldBack || durationMs >= Math.min(LEAST_PATIENCE_MS, GIVE_UP_MS)))
        return slow(`a call had no reply when the verifier gave up, after ${formatDuration(durationMs)}`);
    }
    const wasHeldBack = this.judge.upstream.waitedMs - this.waitedBeforeMs >= GIVE_UP_MS;
    if (hasTimedOut && (wasHeldBack || this.inCalls.ms > SLOW_SHARE * (performance.now() - this.startedAt)))
      return slow(`the verifier timed out, after waiting ${formatDuration(this.inCalls.ms)} for replies`);
    return undefined;
  }

  /** A failure that a request may have caused. */
  requestFailure(): { message: string; isTooLong?: boolean } | undefined {
    if (this.stopCause === 'max_turns') return { message: `the verifier made more than ${MAX_CALLS} calls` };
    const [{ failure } = {}] = this.unanswered.values();
    if (failure === 'abandoned') return { message: 'the verifier did not wait for a reply' };
    if (failure) return { message: failure.message, isTooLong: isTooLong(failure) };
    return this.stopCause && { message: "the verifier's calls kept failing" };
  }

  private add(outcome: CallOutcome): void {
    const now = performance.now();
    this.inCalls = { ms: this.inCalls.ms + Math.min(outcome.durationMs, now - this.inCalls.until), until: now };
    // A request that is too large is never read, and no answer to another makes up for it.
    const { failure, question = isTooLong(failure) ? 'too large' : '' } = outcome;
    if (failure) {
      if (!this.answeredQuestions.has(question)) this.unanswered.set(question, outcome);
      return;
    }
    this.answered++;
    this.answeredQuestions.add(question);
    this.unanswered.delete(question);
    // A verifier may try one protocol or path after another.
    this.unanswered.delete('');
  }

  /** The verifier would otherwise try again until its time ran out. */
  private stop(cause: StopCause): void {
    if (this.stopCause) return;
    this.stopCause = cause;
    this.sandbox.stopProcesses().catch(() => {});
  }
}
