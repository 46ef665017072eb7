// The built-in agent: asks the model, runs the tools that it calls, and repeats until it calls none.
import { Chat } from '@evalfarm/models/chat';
import type { ModelAccess } from '@evalfarm/models/gateway';
import type { AgentSpec, TestSpec } from '@evalfarm/shared';
import { AGENT_DIR } from '../../guest/layout.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { putFiles } from '../../trial/actions.ts';
import type { Attempt } from '../../trial/attempt.ts';
import { fillVariables } from '../adapter.ts';
import { describeSkills } from '../skills.ts';
import { type Agent, asWork, stepVariables } from '../work.ts';
import { runTool, type Tool } from './tool.ts';
import { fileAndShellTools } from './tools.ts';

const MALFORMED_CALL_PROMPT = 'Your tool call could not be parsed, so nothing was run. Write it again.';

function systemPrompt(workdir: string): string {
  return `You are a software engineer working in ${workdir}, in a Linux container.
Do the task with the tools, and check your work where you can. Nobody will answer questions, so use your judgement.
When you have finished, reply without calling a tool: with the answer if you were asked for one, else a short summary.`;
}

/** One conversation lasts through all of a trial's prompts. */
export async function startBuiltin(
  { test, blobs, evidence }: Attempt,
  agent: Extract<AgentSpec, { kind: 'builtin' }>,
  model: ModelAccess,
  sandbox: Sandbox,
): Promise<Agent> {
  let env: Record<string, string> = {};
  const tools = [...fileAndShellTools(sandbox, () => env), ...(await serverTools(test, sandbox))];
  const skills = test.skillsDir ? await describeSkills(sandbox, test.skillsDir) : '';
  const instructions = agent.instructions ? `\n\n${agent.instructions}` : '';
  const [chat] = await Promise.all([
    Chat.start({ ...model, system: systemPrompt(sandbox.spec.workdir) + skills + instructions, tools }),
    sandbox.startMeasuringStarvation(),
  ]);

  async function work(prompt: string, stop: AbortSignal): Promise<string> {
    chat.addPrompt(prompt);
    for (;;) {
      const { text, calls, hasMalformedCall } = await chat.reply(stop);
      if (calls.length === 0 && !hasMalformedCall) return text;
      if (calls.length === 0) chat.addPrompt(MALFORMED_CALL_PROMPT);
      for (const call of calls) {
        stop.throwIfAborted();
        chat.addResult(call, await runTool(tools, call, stop));
        if (sandbox.exceededDiskLimit) return '';
      }
    }
  }

  return {
    async prepare(request) {
      if (evidence.agentRuns.length === 0) await putFiles({ files: agent.files, folder: AGENT_DIR }, sandbox, blobs);
      const variables = { ...stepVariables(request), ...(agent.files && { EVALFARM_AGENT_DIR: AGENT_DIR }) };
      env = { ...variables, ...fillVariables(agent.env ?? {}, variables) };
      return asWork((stop) => work(request.prompt, stop));
    },
  };
}

async function serverTools({ mcp }: TestSpec, sandbox: Sandbox): Promise<Tool[]> {
  if (!mcp) return [];
  // Few tests need the MCP SDK, and it is slow to load.
  const { mcpTools } = await import('./mcp.ts');
  return mcpTools(
    sandbox,
    mcp.servers.map(({ name }) => name),
  );
}
