import {
  type ActRecord,
  type Ended,
  type ExecResult,
  formatDuration,
  formatUsd,
  plural,
  type Turn,
} from '@evalfarm/shared';
import { type Prompting, prepareAgent } from '../agents/agent.ts';
import { Fault } from '../fault.ts';
import type { Trouble } from '../gateway/open-act.ts';
import { SandboxDied } from '../sandbox/blame.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { AgentClock } from './agent-clock.ts';
import type { Attempt } from './attempt.ts';

type Halt = 'timeout' | 'max_turns' | 'budget' | 'crash' | Fault;

/** All that bears on how an act ended. */
interface Signs {
  halt?: Halt;
  death?: SandboxDied;
  trouble?: Trouble;
  output: ExecResult;
  newOomKills: boolean;
  overDisk: boolean;
  lastTurn?: Turn;
  modelEverAnswered: boolean;
}

const NO_OUTPUT: ExecResult = { stdout: '', stderr: '', exitCode: 0, timedOut: false };

/** Gives the agent one prompt. When this returns, none of its processes runs. Throws only for others' faults. */
export async function act(
  attempt: Attempt,
  sandbox: Sandbox,
  prompting: Prompting,
): Promise<{ ended: Ended; record: ActRecord }> {
  const { evidence, model } = attempt;
  const turnsSoFar = (): Turn[] => model?.recorder.calls().turns ?? [];
  const [before, oomKillsBefore] = [new Set(turnsSoFar()), sandbox.oomKills];

  const ran = await runAgent(attempt, sandbox, prompting);

  const turns = turnsSoFar();
  const own = turns.filter((turn) => !before.has(turn));
  const lastTurn = own.at(-1);
  const { stdout, stderr, exitCode } = ran.output;
  // Some agents end with a turn that only calls a tool to say so.
  const answer = lastTurn ? (own.findLast(({ text }) => text.trim())?.text ?? '') : stdout.trim();
  const record: ActRecord = {
    step: prompting.stepIndex + 1,
    prompt: prompting.prompt,
    answer,
    agent: { stdout, stderr, exitCode },
  };
  evidence.acts.push(record);
  const { ended, note } = judge(attempt, {
    ...ran,
    lastTurn,
    newOomKills: sandbox.oomKills > oomKillsBefore,
    overDisk: sandbox.overDisk,
    modelEverAnswered: turns.length > 0,
  });
  if (note) evidence.notes.add(note);
  record.ended = ended;
  return { ended, record };
}

async function runAgent(
  attempt: Attempt,
  sandbox: Sandbox,
  prompting: Prompting,
): Promise<Pick<Signs, 'halt' | 'death' | 'trouble' | 'output'>> {
  const { test, limits, model, evidence } = attempt;
  const { stepIndex } = prompting;
  const ran: Awaited<ReturnType<typeof runAgent>> = { output: NO_OUTPUT };

  const timeoutMs = test.steps[stepIndex]?.timeoutMs ?? limits.timeoutMs;

  let haltAgent: (cause: Halt) => void = () => {};
  const halted = new Promise<Halt>((resolve) => {
    haltAgent = resolve;
  });
  const clock = new AgentClock(timeoutMs, () => haltAgent(model?.gateway.silence() ?? 'timeout'));
  model?.gateway.open({ step: stepIndex + 1, maxTurns: limits.maxTurns, clock, halt: haltAgent });
  try {
    const request = await clock.excluding(prepareAgent(attempt, sandbox, prompting));
    const running = request ? sandbox.exec(request) : Promise.resolve(NO_OUTPUT);
    ran.halt = await Promise.race([halted, running.then(() => undefined)]);
    clock.stop();
    if (test.keepProcesses && !ran.halt) await sandbox.spareProcesses();
    const stopped = await sandbox.stopProcesses();
    if (stopped > 0 && !ran.halt && test.grading === 'in-place') {
      evidence.notes.add(
        'processes that the agent left running were stopped before grading; --keep-processes keeps them',
      );
    }
    ran.output = await sandbox.timely(running);
    if (ran.halt === 'timeout') evidence.notes.add(`stopped after ${formatDuration(timeoutMs)}`);
    if (ran.output.exitCode !== 0 && !ran.halt) await sandbox.checkDisk();
  } catch (error) {
    if (error instanceof SandboxDied) ran.death = error;
    else ran.halt = error instanceof Fault ? error : 'crash';
  }
  clock.stop();
  return { ...ran, trouble: await model?.gateway.close() };
}

/** Decides whose fault the ending was. The first sign that applies wins. */
function judge({ limits, job }: Attempt, signs: Signs): { ended: Ended; note?: string } {
  const { halt, death, trouble, output, lastTurn } = signs;
  if (halt instanceof Fault) throw halt;
  if (halt === 'timeout') return { ended: 'timeout' };
  if (halt === 'max_turns') return { ended: 'max_turns', note: `stopped after ${plural(limits.maxTurns, 'turn')}` };
  if (halt === 'budget')
    return { ended: 'budget', note: `stopped at its cost limit of ${formatUsd(limits.maxCostUsd ?? 0)}` };
  if (death) return { ended: death.outOfMemory ? 'oom' : 'crash' };
  if (signs.overDisk) return { ended: 'crash' };
  if (trouble instanceof Fault) throw trouble;
  if (trouble?.kind === 'too-long') return { ended: 'max_tokens', note: trouble.message };
  // If the provider takes no call at all, the set-up is wrong, and a score would say nothing about the model.
  if (trouble?.kind === 'bad-request' && !signs.modelEverAnswered) throw new Fault('provider', trouble.message, false);
  if (output.exitCode !== 0 && signs.newOomKills) return { ended: 'oom' };
  if (output.exitCode !== 0 || halt === 'crash' || trouble?.kind === 'bad-request') {
    const lastWords = output.stderr.trim().split('\n').at(-1)?.slice(0, 300);
    const note = trouble?.message ?? `the agent exited with ${output.exitCode}${lastWords ? `: ${lastWords}` : ''}`;
    // The model has had no part in it, and an installed agent does not fail by itself: it does not fit the image.
    const isInstalled = job.agent.kind === 'command' && job.agent.package;
    if (isInstalled && job.model && !signs.modelEverAnswered)
      throw new Fault('sandbox', `before any turn, ${note}`, true);
    return { ended: 'crash', note };
  }
  return { ended: lastTurn?.stop_reason === 'max_tokens' ? 'max_tokens' : 'end_turn' };
}
