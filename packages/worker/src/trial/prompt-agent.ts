import { AgentClock, type StopCause } from '@evalfarm/models/gateway';
import { type AgentRun, asFault, type Ended, Fault, formatDuration } from '@evalfarm/shared';
import type { ExecResult, Turn } from '@evalfarm/suites/authoring';
import { type Agent, NO_OUTPUT, type PromptRequest } from '../agents/work.ts';
import { blame, type Observations } from '../blame.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { NEGLIGIBLE_MS, Stopwatch } from '../sandbox/stopwatch.ts';
import type { Attempt } from './attempt.ts';

/**
 * Runs the agent on one prompt, and then stops its processes unless the test keeps them. Throws only for failures that
 * are not the agent's.
 */
export async function promptAgent(
  attempt: Attempt,
  sandbox: Sandbox | undefined,
  agent: Agent,
  promptRequest: PromptRequest,
): Promise<{ ended: Ended; agentRun: AgentRun }> {
  const { job, limits, evidence, model } = attempt;
  const turnsSoFar = (): Turn[] => model?.recorder.calls().turns ?? [];
  const [before, oomKillsBefore] = [new Set(turnsSoFar()), sandbox?.oomKills ?? 0];

  const observed = await runAgent(attempt, sandbox, agent, promptRequest);

  const turns = turnsSoFar();
  const newTurns = turns.filter((turn) => !before.has(turn));
  const lastTurn = newTurns.at(-1);
  const { stdout, stderr, exitCode } = observed.output ?? NO_OUTPUT;
  // The answer is the last turn that has text, because some agents end with a turn that only calls a "done" tool.
  const answer = lastTurn ? (newTurns.findLast(({ text }) => text.trim())?.text ?? '') : stdout.trim();
  const agentRun: AgentRun = {
    step: promptRequest.stepIndex + 1,
    prompt: promptRequest.prompt,
    answer,
    agent: { stdout, stderr, exitCode },
  };
  evidence.agentRuns.push(agentRun);
  const { ended, note } = blame({
    ...observed,
    agent: job.agent,
    limits,
    hasModel: model !== undefined,
    isFirstPrompt: evidence.agentRuns.length === 1,
    lastTurn,
    newOomKills: (sandbox?.oomKills ?? 0) > oomKillsBefore,
    exceededDiskLimit: sandbox?.exceededDiskLimit ?? false,
    modelEverAnswered: turns.length > 0,
  });
  if (note) evidence.notes.add(note);
  agentRun.ended = ended;
  return { ended, agentRun };
}

async function runAgent(
  attempt: Attempt,
  sandbox: Sandbox | undefined,
  agent: Agent,
  promptRequest: PromptRequest,
): Promise<Pick<Observations, 'stopCause' | 'thrown' | 'callFailure' | 'output'>> {
  const { test, limits, model, evidence } = attempt;
  const { stepIndex } = promptRequest;
  const observed: Awaited<ReturnType<typeof runAgent>> = {};

  const timeoutMs = test.steps[stepIndex]?.timeoutMs ?? limits.timeoutMs;

  let stopAgent: (cause: StopCause) => void = () => {};
  const stopRequested = new Promise<StopCause>((resolve) => {
    stopAgent = resolve;
  });
  const stopwatch = sandbox?.stopwatch() ?? new Stopwatch();
  const clock: AgentClock = new AgentClock(timeoutMs, async () => {
    const { elapsedMs } = clock;
    // If the container does not answer, stopping the agent fails for the same reason, and that gets the blame.
    const starvedMs = await stopwatch.starvedMs(timeoutMs).catch((error) => (error instanceof Fault ? error : 0));
    if (starvedMs instanceof Fault) stopAgent(starvedMs);
    else if (timeoutMs + starvedMs - elapsedMs > NEGLIGIBLE_MS) clock.extendTo(timeoutMs + starvedMs);
    else stopAgent(model?.gateway.stalledProviderFault() ?? 'timeout');
  });
  model?.gateway.open({ step: stepIndex + 1, maxTurns: limits.maxTurns, clock, stopAgent });
  try {
    const work = await clock.excluding(agent.prepare(promptRequest)).catch((error) => {
      // A failure before the first prompt cannot be the agent's fault.
      throw evidence.agentRuns.length > 0 ? error : asFault(error, 'sandbox', 'the agent could not be set up');
    });
    const stop = new AbortController();
    const running = work(AbortSignal.any([stop.signal, attempt.signal]));
    observed.stopCause = await Promise.race([stopRequested, running.then(() => undefined)]);
    stop.abort();
    clock.stop();
    observed.output = await (sandbox ? stopProcesses(attempt, sandbox, running, observed.stopCause) : running);
    attempt.signal.throwIfAborted();
    if (observed.stopCause === 'timeout') evidence.notes.add(`stopped after ${formatDuration(timeoutMs)}`);
    if (observed.output.exitCode !== 0 && !observed.stopCause) await sandbox?.disk.check();
  } catch (error) {
    observed.thrown = error;
    // A container that hangs is found out only when its time is up.
    if (clock.elapsedMs >= clock.limitMs) observed.stopCause ??= 'timeout';
  }
  clock.stop();
  return { ...observed, callFailure: await model?.gateway.close() };
}

/** Stops what still runs in the container, and then gives the agent's output. */
async function stopProcesses(
  { test, evidence }: Attempt,
  sandbox: Sandbox,
  running: Promise<ExecResult>,
  stopCause: StopCause | undefined,
): Promise<ExecResult> {
  if (test.keepProcesses && !stopCause) await sandbox.keepRunningProcesses();
  const stopped = await sandbox.stopProcesses();
  if (stopped > 0 && !stopCause && test.grading === 'in-place')
    evidence.notes.add(
      'processes that the agent left running were stopped before grading; --keep-processes keeps them',
    );
  return sandbox.awaitStoppedCommand(running);
}
