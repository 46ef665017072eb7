import type { AgentSpec, TestSpec } from '@evalfarm/shared';
import { AGENT_DIR, RUNTIME, runtimeCommand } from '../guest/layout.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { layFiles } from '../trial/actions.ts';
import type { RunBlobs } from '../trial/blobs.ts';

// The image's own Node options are for the test's programs, not for ours.
const BUILTIN_COMMAND = `NODE_OPTIONS= exec ${runtimeCommand('node', `${RUNTIME}/agent.cjs`).join(' ')}`;

/** Readies the container for one prompt, and gives the agent's command. An agent with nothing to run has none. */
export async function prepareAgent(
  agent: AgentSpec,
  at: { test: TestSpec; stepIndex: number; isFirstPrompt: boolean },
  sandbox: Sandbox,
  blobs: RunBlobs,
): Promise<string | undefined> {
  switch (agent.kind) {
    case 'builtin':
      return BUILTIN_COMMAND;
    case 'nop':
      return undefined;
    case 'command':
      if (agent.files && at.isFirstPrompt) await sandbox.put(await blobs.bytes(agent.files), { folder: AGENT_DIR });
      return agent.command;
    case 'solution': {
      const action = at.test.solutions.find(({ name }) => name === agent.name)?.steps[at.stepIndex];
      if (action) await layFiles(action, sandbox, blobs);
      return action?.run;
    }
  }
}
