import type { CheckResult, Ended, Outcome } from '@evalfarm/shared';
import { offerModel } from '../agents/environment.ts';
import { offerMcpServers } from '../agents/mcp.ts';
import { grade } from '../grading/grade.ts';
import { allPassed, feedbackPrompt, scoreTrial } from '../grading/score.ts';
import { act } from './act.ts';
import type { Attempt } from './attempt.ts';
import { prepareWorkspace, startAgentSandbox } from './sandboxes.ts';

/** One attempt, from the empty container to the score. Throws a Fault when the blame is not the agent's. */
export async function runTrial(attempt: Attempt): Promise<Outcome> {
  const { test, model, evidence } = attempt;
  using sandbox = await startAgentSandbox(attempt);
  await prepareWorkspace(attempt, sandbox);
  const env = { ...(await offerModel(model, sandbox)), ...(await offerMcpServers(test, sandbox, attempt.blobs)) };

  const graded: CheckResult[][] = [];
  let ended: Ended = 'end_turn';
  for (const [stepIndex, step] of test.steps.entries()) {
    let prompt = step.prompt;
    for (let iteration = 1; ended === 'end_turn'; iteration++) {
      const acted = await act(attempt, sandbox, { stepIndex, prompt, env });
      ended = acted.ended;

      const snapshot = await sandbox.snapshot();
      evidence.snapshots[stepIndex] = snapshot;
      const isLastPrompt =
        ended !== 'end_turn' || (stepIndex === test.steps.length - 1 && iteration === step.maxIterations);
      if (isLastPrompt && test.grading === 'fresh') sandbox.close();

      const checks = await grade(attempt, { stepIndex, snapshot, record: acted.record, agentSandbox: sandbox });
      graded[stepIndex] = checks;
      if (allPassed(checks) || iteration === step.maxIterations) break;
      prompt = feedbackPrompt(checks);
    }
  }
  return { status: 'scored', ended, ...scoreTrial(test.steps, graded) };
}
