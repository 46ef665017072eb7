import type { CheckResult, Ended, Outcome, StepSpec } from '@evalfarm/shared';
import { offerMcpServers } from '../agents/mcp.ts';
import { offerModel } from '../agents/model.ts';
import { grade } from '../grading/grade.ts';
import { allPassed, feedbackPrompt, meetsGate, scoreTrial } from '../grading/score.ts';
import { act } from './act.ts';
import type { Attempt } from './attempt.ts';
import { prepareStep } from './prepare-step.ts';
import { type Site, startAgentSite, startNextContainer } from './site.ts';

/** One attempt, from the empty container to the score. Throws a Fault when the blame is not the agent's. */
export async function runTrial(attempt: Attempt): Promise<Outcome> {
  const { test, blobs } = attempt;
  using site = await startAgentSite(attempt);
  using _next = startNextContainer(attempt);
  let env: Record<string, string> | undefined;

  const graded: CheckResult[][] = [];
  let ended: Ended = 'end_turn';
  for (const step of test.steps) {
    if (!(await prepareStep(attempt, site, step))) break;
    // Only now, since an MCP server may need the starting files.
    env ??= { ...(await offerModel(attempt, site.sandbox)), ...(await offerMcpServers(test, site.sandbox, blobs)) };
    const outcome = await runStep(attempt, site, step, env);
    graded.push(outcome.checks);
    if (outcome.ended !== 'end_turn') ended = outcome.ended;
    if (site.sandbox.isClosed || !meetsGate(step, outcome.checks)) break;
  }
  return { status: 'scored', ended, ...scoreTrial(test, graded) };
}

/** Prompt, stop, snapshot, grade; and again with the failed checks, if the step gives feedback. */
async function runStep(
  attempt: Attempt,
  site: Site,
  step: StepSpec,
  env: Record<string, string>,
): Promise<{ ended: Ended; checks: CheckResult[] }> {
  const { test, evidence } = attempt;
  const stepIndex = test.steps.indexOf(step);
  let prompt = step.prompt;
  for (let iteration = 1; ; iteration++) {
    site.proxy?.allow(test.network.agent);
    const { ended, record } = await act(attempt, site.sandbox, { stepIndex, prompt, env });

    const snapshot = await site.sandbox.snapshot();
    evidence.snapshots[stepIndex] = snapshot;
    const isStepOver = ended !== 'end_turn' || iteration === step.maxIterations;
    const isTrialOver = isStepOver && (step === test.steps.at(-1) || (ended !== 'end_turn' && !test.combine));
    if (isTrialOver && test.grading === 'fresh') site.sandbox.close();

    const turns = attempt.model?.recorder.calls().turns ?? [];
    const checks = await grade(attempt, { stepIndex, snapshot, record, turns, agentSite: site });
    if (isTrialOver) site.sandbox.close();
    if (isStepOver || allPassed(checks)) return { ended, checks };
    prompt = feedbackPrompt(checks);
  }
}
