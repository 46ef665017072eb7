import { Fault, JOB_VERSION, messageOf, type TestSpec, type TrialJob, UserError } from '@evalfarm/shared';
import { CheckThreadPool } from '../grading/thread-pool.ts';
import { runtimeCommand } from '../guest/layout.ts';
import { EngineHealth } from '../health.ts';
import type { WorkerHost } from '../host.ts';
import { RelayError } from '../sandbox/relay-client.ts';
import { WarmContainers } from '../sandbox/warm-containers.ts';
import { ServiceMemory } from '../services/memory.ts';
import { WorkspaceRecord } from '../snapshots/record.ts';
import { ScriptFailed } from '../trial/actions.ts';
import { type Attempt, newEvidence } from '../trial/attempt.ts';
import { Control } from '../trial/control.ts';
import { runSteps } from '../trial/trial.ts';
import { CHECK_FOLDER, installCheckCommand } from './check-command.ts';
import { guideTo } from './guide.ts';
import { type Rebuilt, rebuild } from './rebuild.ts';
import type { ShellSubject } from './subject.ts';
import { runAttached, type Streams } from './terminal.ts';

export interface ShellSession extends Streams {
  /** A program and its arguments. Empty for a shell. */
  words: string[];
  onMessage(message: string): void;
}

// As with a trial's commands, the kernel kills these first when memory runs out, and not the relay.
const LAUNCHER = `{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; PATH=$PATH:${CHECK_FOLDER}
[ $# -gt 0 ] || set -- "$(command -v bash || echo sh)"; exec "$@"`;

/** Runs a shell or a program in a rebuilt container, and returns its exit code. Closing the host removes all of it. */
export async function runShell(host: WorkerHost, subject: ShellSubject, session: ShellSession): Promise<number> {
  using workspace = new WorkspaceRecord();
  const attempt = await attemptFor(host, subject, workspace);
  const { test, serviceMemory, threads, evidence, signal } = attempt;
  const told = new Set<string>();
  const tellNotes = (): void => {
    for (const note of evidence.notes) if (!told.has(note) && told.add(note)) session.onMessage(`note: ${note}`);
  };
  try {
    using _memory = await serviceMemory.reserveFor(test, signal);
    const rebuilt = await rebuild(attempt, subject).catch((error) => {
      const isExpected = [Fault, UserError, ScriptFailed, RelayError].some((kind) => error instanceof kind);
      throw isExpected ? new UserError(`${subject.name} cannot be rebuilt: ${messageOf(error)}`) : error;
    });
    using environment = rebuilt.environment;
    const { sandbox } = environment;
    await installCheckCommand(rebuilt, subject);
    const env = await variablesOf(rebuilt);
    if (session.words.length === 0) session.onMessage(guideTo(subject, rebuilt));
    tellNotes();

    const words = ['/bin/sh', '-c', LAUNCHER, 'evalfarm', ...session.words];
    const { workdir } = sandbox.spec;
    const exitCode = await runAttached(sandbox.container, { words, env, workdir, user: rebuilt.user }, session);
    // This notes the limits that were hit.
    await sandbox.stopProcesses().catch((error) => void (signal.aborted || evidence.notes.add(messageOf(error))));
    return exitCode;
  } finally {
    tellNotes();
    await threads.close();
  }
}

/** An attempt by no agent, which belongs to no run. */
async function attemptFor(host: WorkerHost, subject: ShellSubject, workspace: WorkspaceRecord): Promise<Attempt> {
  const { engine, images, signal } = host;
  const limits = engine.withinCores(subject.limits);
  const job: TrialJob = {
    version: JOB_VERSION,
    run: 'shell',
    trial: 'shell',
    round: 0,
    test: '',
    agent: { kind: 'nop' },
    model: null,
    limits,
    acceptsDifferences: true,
  };
  return {
    engine,
    images,
    signal,
    job,
    limits,
    needsContainer: true,
    // Without a control, a broken check is reported as it is.
    test: { ...(await inTrialsImage(host, subject)), control: undefined },
    blobs: subject.blobs,
    model: undefined,
    judge: undefined,
    evidence: newEvidence(workspace),
    control: new Control({ runSteps, shared: (_key, run) => run() }),
    health: new EngineHealth(host),
    warmContainers: new WarmContainers(engine),
    serviceMemory: new ServiceMemory(engine.info.memoryBytes, 1),
    threads: new CheckThreadPool(),
  };
}

/** The image's tag may have moved since. One that an install script made has the relay's settings, so it cannot serve. */
async function inTrialsImage({ imageStore, signal }: WorkerHost, { test, image }: ShellSubject): Promise<TestSpec> {
  return image && !test.install && (await imageStore.find(image, signal)) ? { ...test, image } : test;
}

/** The variables that the relay gives a command, which a process that the engine starts would lack. */
async function variablesOf({ environment, user, env }: Rebuilt): Promise<string[]> {
  const print = runtimeCommand('env', '-0').join(' ');
  const { stdout } = await environment.sandbox.execAgentCode({ command: print, user, env, timeoutMs: 60_000 });
  return stdout.split('\0').filter((entry) => entry.includes('=') && !/^(_|SHLVL)=/.test(entry));
}
