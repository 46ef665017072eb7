// The control: when a trial fails, the test's own reference solution shows whether the agent or the test is at fault.
import {
  type AgentSpec,
  type CheckResult,
  clip,
  Fault,
  hashOf,
  oneLine,
  REFERENCE,
  type TestSpec,
  unlessAborted,
} from '@evalfarm/shared';
import * as z from 'zod';
import { printingSolution } from '../agents/printed-answers.ts';
import type { Image } from '../sandbox/container.ts';
import { WorkspaceRecord } from '../snapshots/record.ts';
import { type Attempt, newEvidence } from './attempt.ts';
import { imagesOfServices, testImage } from './test-images.ts';
import { verifierImages } from './verifier.ts';

/** A failure of one of the test's own checks or scripts, which the agent's work may or may not have caused. */
export class TestFault extends Fault {}

export const controlResultSchema = z.object({
  /** The checks of each step that the control reached. Null for a step in which it passed them all. */
  steps: z.array(z.array(z.object({ name: z.string(), score: z.number(), reason: z.string().nullable() })).nullable()),
  /** Why it did not finish its work, if it did not. */
  problem: z.string().optional(),
});
export type ControlResult = z.infer<typeof controlResultSchema>;

export interface ControlOptions {
  /** Runs the test's steps, and adds each one's checks to the attempt's evidence. */
  runSteps(attempt: Attempt): Promise<unknown>;
  /** Gives the result of `run`, which one worker calls once for the whole run. */
  shared(key: string, run: () => Promise<ControlResult>): Promise<ControlResult>;
}

const TRIES = 3;
const MAX_REASON_CHARS = 300;

/** Each `assert` method returns if the agent is to blame, and otherwise throws a Fault. */
export class Control {
  /** The time that the attempt has spent on the control, which is not the agent's. */
  spentMs = 0;
  private result: Promise<ControlResult> | undefined;

  constructor(private readonly options: ControlOptions) {}

  /**
   * The reason for the zero that a broken check gets, until `assertAgentBrokeCheck` confirms it. Throws the fault if no
   * run of the reference could do that.
   */
  reasonForZero(attempt: Attempt, fault: TestFault): string {
    if (!canAskReference(attempt)) throw fault;
    return `${fault.message}. It works on the reference solution, so the agent's work is the cause`;
  }

  /** After a script of the test has failed. If the test has no reference, an untouched workspace is the control. */
  async assertAgentBrokeSetUp(attempt: Attempt, stepIndex: number, fault: TestFault): Promise<void> {
    const agent = controlAgent(attempt);
    if (isSameAgent(agent, attempt.job.agent) || (await this.run(attempt)).steps.length <= stepIndex) throw fault;
  }

  /** After a check has hung, or returned something that is not a score. */
  async assertAgentBrokeCheck(
    attempt: Attempt,
    stepIndex: number,
    checks: CheckResult[],
    fault: TestFault,
  ): Promise<void> {
    const doubt = doubtAbout(checks, stepIndex, await this.run(attempt), attempt.test);
    if (doubt) throw new TestFault('check', `${fault.message}. ${doubt}`, false);
  }

  /** After the last step. */
  async assertFailuresAreReal(attempt: Attempt): Promise<void> {
    const { test, job, evidence } = attempt;
    const failed = evidence.graded.flat().filter(isFailedByCode);
    if (failed.length === 0 || test.control !== 'always') return;
    if (isSameAgent(controlAgent(attempt), job.agent)) {
      // A run of the reference is there to show what it scores, unless a check's own code is at fault.
      const buggy = hasReference(attempt) && failed.find(({ threw }) => threw === 'TypeError');
      if (buggy)
        throw new TestFault('check', `the check "${buggy.name}" threw for the reference: ${buggy.reason}`, false);
    }
    if (!canAskReference(attempt)) return;
    const result = await this.run(attempt);
    const doubt = evidence.graded.map((checks, stepIndex) => doubtAbout(checks, stepIndex, result, test)).find(Boolean);
    if (doubt) throw new TestFault('check', doubt, false);
    const shortfall = result.steps.flat().find((check) => check && check.score < 1);
    if (shortfall)
      evidence.notes.add(`the test's own reference gets only ${shortfall.score} on the check "${shortfall.name}"`);
  }

  private run(attempt: Attempt): Promise<ControlResult> {
    const startedAt = performance.now();
    this.result ??= imagesOfControl(attempt)
      .then((images) => hashOf(JSON.stringify([attempt.job.test, ...images.map(({ id }) => id), attempt.limits])))
      .then((key) => this.options.shared(key, () => runControl(attempt, this.options)))
      .finally(() => {
        this.spentMs += performance.now() - startedAt;
      });
    return this.result;
  }
}

function canAskReference(attempt: Attempt): boolean {
  return hasReference(attempt) && !isSameAgent(controlAgent(attempt), attempt.job.agent);
}

function controlNeedsContainer(attempt: Attempt): boolean {
  return attempt.needsContainer || !hasReference(attempt) || !printingSolution(attempt.test, REFERENCE);
}

async function imagesOfControl(attempt: Attempt): Promise<Image[]> {
  const { test, needsContainer, signal } = attempt;
  if (!controlNeedsContainer(attempt)) return [];
  const images = Promise.all([testImage(attempt), verifierImages(attempt), imagesOfServices(attempt, test.services)]);
  try {
    return (await unlessAborted(images, signal)).flat();
  } catch (error) {
    // A trial without a container learns only now that its image cannot be had. A retry would give its agent a second try.
    throw needsContainer || signal.aborted || !(error instanceof Fault) ? error : couldNotRun(error);
  }
}

function couldNotRun({ message }: Fault): Fault {
  return new Fault('check', `the control could not be run, so regrade later: ${message}`, false);
}

function isFailedByCode({ score, judge }: CheckResult): boolean {
  return score < 1 && !judge;
}

/** A plan from before there were controls lists the reference, but does not hold its files. */
function hasReference({ test }: Attempt): boolean {
  return test.control !== undefined && test.solutions.some(({ name }) => name === REFERENCE);
}

function controlAgent(attempt: Attempt): AgentSpec {
  return hasReference(attempt) ? { kind: 'solution', name: REFERENCE } : { kind: 'nop' };
}

function isSameAgent(control: AgentSpec, agent: AgentSpec): boolean {
  return control.kind === 'solution'
    ? agent.kind === 'solution' && agent.name === control.name
    : agent.kind === control.kind;
}

/** Retries a transient fault itself. A retry of the trial would pay for the agent again, and give it a second try. */
async function runControl(attempt: Attempt, options: ControlOptions): Promise<ControlResult> {
  const job = { ...attempt.job, agent: controlAgent(attempt), model: null, source: undefined };
  for (let tries = 1; ; tries++) {
    const workspace = new WorkspaceRecord();
    const evidence = newEvidence(workspace);
    let problem: string | undefined;
    try {
      await options.runSteps({
        ...attempt,
        job,
        evidence,
        needsContainer: controlNeedsContainer(attempt),
        model: undefined,
        judge: attempt.test.steps.some(({ judge }) => judge) ? attempt.judge : 'skip',
        control: new Control(options),
      });
      const { ended = 'end_turn' } = evidence.agentRuns.at(-1) ?? {};
      if (ended !== 'end_turn') problem = [`it ended with ${ended}`, ...evidence.notes].join('; ');
    } catch (error) {
      if (error instanceof TestFault) problem = error.message;
      else if (attempt.signal.aborted || !(error instanceof Fault)) throw error;
      else if (error.retryable && tries < TRIES) {
        await attempt.health.waitUntilHealthy(attempt.signal);
        continue;
      } else throw couldNotRun(error);
    } finally {
      workspace[Symbol.dispose]();
    }
    const steps = evidence.graded.map((checks) =>
      !checks.some(isFailedByCode)
        ? null
        : checks.map(({ name, score, reason }) => ({ name, score, reason: reason && clip(reason, MAX_REASON_CHARS) })),
    );
    return { steps, problem: problem && clip(problem, 2 * MAX_REASON_CHARS) };
  }
}

/**
 * Why one step's failed checks say nothing about the agent, or undefined if they do. A failure stands if the reference
 * earns something on that check: a check with a sliding scale may give nobody a full score. But a patch counts
 * only if it passes every check, so the reference's must.
 */
export function doubtAbout(
  checks: CheckResult[],
  stepIndex: number,
  { steps, problem }: ControlResult,
  { gradesPatch }: Pick<TestSpec, 'gradesPatch'> = {},
): string | undefined {
  const [failed, reference] = [checks.filter(isFailedByCode), steps[stepIndex]];
  if (failed.length === 0 || reference === null) return undefined;
  const start = "The test's own reference solution fails too";
  if (!reference) return `${start}: ${problem ?? `it does not reach step ${stepIndex + 1}`}`;

  const byName = new Map(reference.map((check) => [check.name, check]));
  // A group of checks that broke as a whole has other names than its members, so any of its zeros may be the cause.
  const anyZero = reference.find(({ score }) => score === 0);
  const zero = failed.map(({ name }) => byName.get(name) ?? anyZero).find((check) => check?.score === 0);
  const cause = zero ?? (gradesPatch ? reference.find(({ score }) => score < 1) : undefined);
  if (!cause) return undefined;
  const reason = cause.reason ? `: ${oneLine(cause.reason, MAX_REASON_CHARS)}` : '';
  return `${start}, at the check "${cause.name}"${reason}${problem ? ` (${problem})` : ''}`;
}
