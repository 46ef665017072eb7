// Decides whose fault a failure was. The agent is blamed only on evidence: whatever no rule explains is a Fault, which
// is retried and never scored. docs/failures.md has these rules as a table.
import { type CallFailure, GIVE_UP_MS, type StopCause } from '@evalfarm/models/gateway';
import {
  type AgentSpec,
  asFault,
  type Ended,
  Fault,
  formatUsd,
  type Limits,
  lastLine,
  MiB,
  plural,
  runsInWorker,
} from '@evalfarm/shared';
import type { ExecResult, Turn } from '@evalfarm/suites/authoring';
import { BAD_FILE, type StopReport } from './guest/relay/protocol.ts';
import type { PostMortem } from './sandbox/post-mortem.ts';
import { RelayError } from './sandbox/relay-client.ts';

/** What was observed while the agent worked on one prompt. */
export interface Observations {
  agent: AgentSpec;
  limits: Limits;
  hasModel: boolean;
  isFirstPrompt: boolean;
  /** Why the worker stopped the agent, if it did. */
  stopCause?: StopCause;
  /** Whatever was thrown meanwhile. */
  thrown?: unknown;
  /** How the agent's last model call failed, if it did. */
  callFailure?: CallFailure;
  /** Undefined if the agent's command was not seen to end. */
  output?: ExecResult;
  newOomKills: boolean;
  exceededDiskLimit: boolean;
  /** The last turn of this prompt. */
  lastTurn?: Turn;
  modelEverAnswered: boolean;
}

export interface AgentEnding {
  ended: Ended;
  note?: string;
}

/** The agent's code killed or hung its container, so the trial is graded on what is left. */
export class SandboxDied extends Error {
  constructor(readonly outOfMemory: boolean) {
    super(outOfMemory ? 'the container ran out of memory and died' : 'the container was killed or hung from inside');
  }
}

/** A test's prompt and an agent's own instructions and tools stay well below this. */
const MAX_FIRST_REQUEST_BYTES = MiB;
/** No real client gives up on a call sooner than this. */
export const LEAST_PATIENCE_MS = 5000;
/** The shell's exit codes for a command that cannot be run or found. */
const CANNOT_RUN_EXIT_CODES = [126, 127];
const CANNOT_START = /can't open file|No module named|ImportError|Cannot find (module|package)|^usage: /m;

/** Returns how the agent ended, or throws a Fault if something else is to blame. The first rule that applies wins. */
export function blame(observed: Observations): AgentEnding {
  const { limits, stopCause, thrown, output } = observed;
  if (stopCause instanceof Fault) throw stopCause;
  if (thrown !== undefined && !isAgentsDoing(thrown))
    throw asFault(thrown, thrown instanceof RelayError ? 'sandbox' : 'worker', 'running the agent failed');

  if (stopCause === 'timeout') {
    // The agent may have spent its time waiting to try a broken call again.
    if (observed.callFailure instanceof Fault) throw observed.callFailure;
    if (isIdleInstalledAgent(observed)) throw new Fault('sandbox', 'before any turn, the agent ran out of time', true);
    return { ended: 'timeout' };
  }
  if (stopCause === 'max_turns')
    return { ended: 'max_turns', note: `stopped after ${plural(limits.maxTurns, 'turn')}` };
  if (stopCause === 'budget')
    return { ended: 'budget', note: `stopped at its cost limit of ${formatUsd(limits.maxCostUsd ?? 0)}` };
  if (thrown instanceof SandboxDied) return { ended: thrown.outOfMemory ? 'oom' : 'crash' };
  if (thrown instanceof RelayError) return { ended: 'crash', note: thrown.message };
  if (observed.exceededDiskLimit) return { ended: 'crash' };

  const ending = output && (blameFailedCall(observed, output) ?? blameExit(observed, output));
  if (ending) return ending;
  throw new Fault('worker', 'the agent ended, and nothing shows how', true);
}

function blameFailedCall(observed: Observations, { exitCode }: ExecResult): AgentEnding | undefined {
  const { callFailure: failure, modelEverAnswered } = observed;
  if (failure instanceof Fault) throw failure;
  switch (failure?.kind) {
    case 'too-long':
      // A first request of ordinary size is the test's and the agent's set-up, and says nothing about the model.
      if (!modelEverAnswered && failure.requestBytes <= MAX_FIRST_REQUEST_BYTES)
        throw new Fault('provider', `the very first request is too long: ${failure.message}`, false);
      return { ended: 'max_tokens', note: failure.message };
    case 'bad-request':
      if (!modelEverAnswered) throw new Fault('provider', failure.message, false);
      return { ended: 'crash', note: failure.message };
    case 'refused':
      return { ended: 'refusal', note: failure.message };
    case 'rejected':
      // The agent asks for the wrong model, or speaks the wrong protocol. A request that is too large is its own doing.
      if (!modelEverAnswered && exitCode !== 0 && failure.status !== 413)
        throw new Fault('provider', failure.message, false);
      return undefined;
    case 'hung-up': {
      // A model that has answered can make its agent hang up at once, to get out of a zero.
      const gaveUp = exitCode !== 0 && (!modelEverAnswered || failure.waitedMs >= LEAST_PATIENCE_MS);
      if (gaveUp || failure.waitedMs >= GIVE_UP_MS) throw new Fault('provider', failure.message, true);
      return { ended: exitCode === 0 ? 'end_turn' : 'crash', note: 'the agent hung up on a call that had to wait' };
    }
    default:
      return undefined;
  }
}

function blameExit(observed: Observations, output: ExecResult): AgentEnding {
  const { exitCode, stderr } = output;
  const { lastTurn } = observed;
  // Agents differ in how they exit after a refusal.
  if (lastTurn?.stop_reason === 'refusal')
    return { ended: 'refusal', note: `the model refused${lastTurn.finishReason ? ` (${lastTurn.finishReason})` : ''}` };
  if (exitCode !== 0 && observed.newOomKills) return { ended: 'oom' };
  if (
    exitCode === 0 &&
    observed.stopCause !== 'crash' &&
    !isIdleInstalledAgent(observed) &&
    !hidesTypo(observed, output)
  )
    return { ended: lastTurn?.stop_reason === 'max_tokens' ? 'max_tokens' : 'end_turn' };
  const lastErrorLine = lastLine(stderr).slice(0, 300);
  const note =
    observed.callFailure?.message ?? `the agent exited with ${exitCode}${lastErrorLine ? `: ${lastErrorLine}` : ''}`;
  if (isBrokenAgent(observed, output)) throw new Fault('sandbox', lastTurn ? note : `before any turn, ${note}`, true);
  return { ended: 'crash', note };
}

/** Whether the agent's program failed by itself, and not through anything that its model or its work did. */
function isBrokenAgent(observed: Observations, output: ExecResult): boolean {
  const { exitCode, stderr } = output;
  const { agent, modelEverAnswered, isFirstPrompt, callFailure } = observed;
  // Ours exit with 1 when a call fails, and then the gateway must know why.
  if (runsInWorker(agent)) return !modelEverAnswered || (exitCode === 1 && !callFailure);
  if (agent.kind !== 'command' || modelEverAnswered || !isFirstPrompt) return false;
  // A user's own agent is what is being tested, so only its failure to start is excused.
  return (
    isIdleInstalledAgent(observed) ||
    hidesTypo(observed, output) ||
    CANNOT_RUN_EXIT_CODES.includes(exitCode) ||
    CANNOT_START.test(stderr)
  );
}

/** A pipe, as in `my-agnet | tee log`, hides the exit code of a command that is not found. */
function hidesTypo({ agent, hasModel, modelEverAnswered }: Observations, { stderr }: ExecResult): boolean {
  return agent.kind === 'command' && hasModel && !modelEverAnswered && stderr.includes(': command not found');
}

/** An installed agent that never gets a reply from its model does not work in this image, whatever its exit code. */
function isIdleInstalledAgent({ agent, hasModel, modelEverAnswered }: Observations): boolean {
  return agent.kind === 'command' && agent.package !== undefined && hasModel && !modelEverAnswered;
}

/** The errors that files and ports give because of what the agent left there. */
const WORKSPACE_ERRORS = [
  BAD_FILE,
  ...'ENOENT EEXIST EISDIR ENOTDIR ENOTEMPTY ELOOP ENAMETOOLONG ENXIO EACCES EPERM EFBIG ECONNREFUSED'.split(' '),
];

/** Whether a call to the sandbox failed because of what the agent did or left. */
export function isAgentsDoing(error: unknown): boolean {
  return error instanceof SandboxDied || (error instanceof RelayError && WORKSPACE_ERRORS.includes(error.code ?? ''));
}

/** Throws if the container's host ran short of something while the container was within its own limits. */
export function assertHostKeptUp(report: StopReport, exceededDiskLimit: boolean): void {
  if (report.oomKills > 0 && !report.reachedMemoryLimit)
    throw new Fault('sandbox', "the engine's host ran out of memory, and killed a process", true);
  if (report.isHostDiskFull && !exceededDiskLimit) throw new Fault('sandbox', "the engine's disk is full", true);
}

/** The exit codes for when the relay's input ended (0), and when the engine found it dead after a restart (255). */
const DETACHED_EXIT_CODES = [0, 255];

/**
 * Decides why a container's relay exited, fell silent or sent nonsense. Without root, the agent's code cannot touch the
 * relay, and can harm it only by using up the container's memory or processes.
 */
export function blameDeath(found: PostMortem, agentCode: 'none' | 'unprivileged' | 'root'): SandboxDied | Fault {
  const { symptom, exitCode } = found;
  const fault = (what: string): Fault => new Fault('sandbox', `the container ${what}`, true);
  if (found.wasPaused) return fault('was paused from outside');
  if (symptom === 'exited' && (DETACHED_EXIT_CODES.includes(exitCode) || found.wasSignalledByEngine))
    return fault(`was stopped from outside (exit ${exitCode})`);
  if (symptom === 'garbled')
    return agentCode === 'root' ? new SandboxDied(false) : fault('sent a reply that cannot be read');
  if (agentCode !== 'none' && found.isOutOfMemory) return new SandboxDied(true);
  if (symptom === 'silent') {
    const isAgents = agentCode !== 'none' && (found.isOutOfProcesses || (agentCode === 'root' && found.isRelayStopped));
    return isAgents ? new SandboxDied(false) : fault('stopped answering');
  }
  return agentCode === 'root'
    ? new SandboxDied(false)
    : fault(`was killed from outside, or its relay failed (exit ${exitCode})`);
}
