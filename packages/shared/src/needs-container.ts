import type { AgentSpec } from './job.ts';
import { startingFilesOf } from './snapshot.ts';
import type { TestSpec } from './test-spec.ts';

/** False if nothing in a trial could run in a container, or read or change its files. Such a trial needs no image either. */
export function needsContainer(agent: AgentSpec, test: TestSpec): boolean {
  return agentNeedsContainer(agent, { isOnlyQuestions: isOnlyQuestions(test) });
}

/** `needsContainer`, for a caller that has not kept the test's spec. */
export function agentNeedsContainer(agent: AgentSpec, test: { isOnlyQuestions?: boolean }): boolean {
  return agent.kind !== 'direct' || !test.isOnlyQuestions;
}

/** Whether the test runs no program of its own, and takes nothing from the agent but its answers. */
export function isOnlyQuestions(test: TestSpec): boolean {
  const { steps, services, mcp, runsEntrypoint } = test;
  const actions = steps.flatMap(({ prepare }) => prepare).filter(({ files, run }) => files || run);
  // The store has the starting files, so a regrade or a shell can rebuild such a workspace.
  const onlyPutsStartingFiles = actions.length === startingFilesOf(test).length && !actions.some(({ run }) => run);
  return (
    onlyPutsStartingFiles &&
    !(services || mcp || runsEntrypoint) &&
    steps.every(
      ({ isAnswerOnly, answerFile, artifacts, verifier }) => isAnswerOnly && !(answerFile || artifacts || verifier),
    )
  );
}
