import { allPassed, type CheckResult, type Ended, type Outcome, type StepSpec, unlessAborted } from '@evalfarm/shared';
import { startAgent } from '../agents/agent.ts';
import type { Agent } from '../agents/work.ts';
import { collectArtifacts } from '../artifacts/collect.ts';
import { grade } from '../grading/grade.ts';
import { feedbackPrompt, meetsMinimumScores, scoreTrial } from '../grading/score.ts';
import { readOriginals } from '../snapshots/restore.ts';
import { emptySnapshot, takeSnapshot } from '../snapshots/take.ts';
import type { Attempt } from './attempt.ts';
import { type Environment, prewarmNextContainer, startAgentEnvironment } from './environment.ts';
import { prepareStep } from './prepare-step.ts';
import { promptAgent } from './prompt-agent.ts';
import { verifierImages } from './verifier.ts';

/** One attempt, from the empty container to the score. Throws a Fault when the blame is not the agent's. */
export async function runTrial(attempt: Attempt): Promise<Outcome> {
  const ended = await runSteps(attempt);
  await attempt.control.assertFailuresAreReal(attempt);
  await readOriginals(attempt);
  return { status: 'scored', ended, ...scoreTrial(attempt.test, attempt.evidence.graded) };
}

/** Takes the agent through the test's steps, and adds each one's checks to the evidence. */
export async function runSteps(attempt: Attempt): Promise<Ended> {
  const { test, evidence } = attempt;
  // A verifier's image that cannot be had must fail the trial before the agent is paid for.
  await evidence.phases.waitForImages(unlessAborted(verifierImages(attempt), attempt.signal));
  using environment = attempt.needsContainer ? await startAgentEnvironment(attempt) : undefined;
  using _next = environment && prewarmNextContainer(attempt);
  let agent: Agent | undefined;

  let ended: Ended = 'end_turn';
  for (const step of test.steps) {
    evidence.phases.enter('setup');
    if (environment && !(await prepareStep(attempt, environment, step))) break;
    // Done after the first step's setup, since an MCP server may need the starting files.
    agent ??= await startAgent(attempt, environment?.sandbox);
    const outcome = await runStep(attempt, environment, step, agent);
    evidence.graded.push(outcome.checks);
    if (outcome.ended !== 'end_turn') ended = outcome.ended;
    if (step === test.steps.at(-1) || (test.failFastMs && !allPassed(outcome.checks))) break;
    if (!meetsMinimumScores(step, outcome.checks)) evidence.missedMinimum = true;
    if (evidence.missedMinimum || (await environment?.sandbox.hasEnded())) break;
  }
  return ended;
}

/**
 * Prompts the agent, takes a snapshot and grades it. If the step gives feedback, repeats with the failed checks as the
 * prompt.
 */
async function runStep(
  attempt: Attempt,
  environment: Environment | undefined,
  step: StepSpec,
  agent: Agent,
): Promise<{ ended: Ended; checks: CheckResult[] }> {
  const { test, evidence } = attempt;
  const { sandbox, proxy, services } = environment ?? {};
  const stepIndex = test.steps.indexOf(step);
  let prompt = step.prompt;
  for (let iteration = 1; ; iteration++) {
    proxy?.allow(step.agentHosts ?? test.network.agent);
    evidence.phases.enter('agent');
    const { ended, agentRun } = await promptAgent(attempt, sandbox, agent, { stepIndex, prompt });

    evidence.phases.enter('grading');
    const snapshot = await (sandbox ? takeSnapshot(attempt, sandbox, stepIndex) : emptySnapshot(attempt, stepIndex));
    const collected = environment && (await collectArtifacts(attempt, environment, stepIndex));
    if (step.verifier) await services?.assertUndisturbed();
    const isStepOver = ended !== 'end_turn' || iteration === step.maxIterations;
    const isTrialOver = isStepOver && (step === test.steps.at(-1) || (ended !== 'end_turn' && !test.combine));
    if (isTrialOver && (test.grading === 'fresh' || step.verifier)) sandbox?.close();

    const turns = attempt.model?.recorder.calls().turns ?? [];
    const archive = (step.verifier && collected) ?? snapshot;
    const checks = await grade(attempt, { stepIndex, archive, agentRun, turns, agentEnvironment: environment });
    if (!step.verifier) await services?.assertUndisturbed();
    if (isTrialOver) sandbox?.close();
    if (isStepOver || allPassed(checks)) return { ended, checks };
    prompt = feedbackPrompt(checks);
  }
}
