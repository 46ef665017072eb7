import type { Readable, Writable } from 'node:stream';
import type { Results, TrialInputs } from '@evalfarm/results';
import { planSelection } from '@evalfarm/scheduler';
import {
  type BlobHash,
  BlobSet,
  blobJson,
  createLogger,
  hashOf,
  loadConfig,
  NOP,
  oneLine,
  type PlannedTest,
  plural,
  type TestSpec,
  testSpecSchema,
  UserError,
  unlessAborted,
} from '@evalfarm/shared';
import { selectTests } from '@evalfarm/suites';
import type { ShellSubject } from '@evalfarm/worker';
import { checkOptions } from './check-options.ts';
import { openResults } from './open-results.ts';
import { cwdOf, type EnvOption, type MessageOptions, type Permissions, type SourceOptions } from './options.ts';
import type { TrustOption } from './received.ts';

export interface ShellOptions
  extends SourceOptions,
    MessageOptions,
    EnvOption,
    TrustOption,
    Pick<Permissions, 'allowNetwork'> {
  /** A program and its arguments, in place of a shell. */
  exec?: string[];
  /** The container gets a terminal if `stdin` and `stdout` are one. */
  stdin: Readable;
  stdout: Writable;
  stderr: Writable;
  /** Adds the hidden files, and takes the checks' user, variables and hosts. */
  hidden?: boolean;
  /** For a trial: its test's starting state, in place of the agent's work. */
  start?: boolean;
  /** Both count from 1. Default: the attempt that counts, and the last step that it reached. */
  attempt?: number;
  step?: number;
  /** For a suite: globs that select one test. */
  tests?: string[];
  /** Removes the container, and makes the call throw the signal's reason. */
  signal?: AbortSignal;
}

const TRIAL_ID = /^(.+\.)?\d+$/s;
const USE_START = ' Add --start to open its starting state.';

/**
 * Opens a container on this machine's engine: with a trial's workspace or, given a suite, with a test's starting state.
 * Returns the exit code of the shell, once the container is gone.
 */
export async function shell(trialOrSuite: string | number, options: ShellOptions): Promise<number> {
  checkOptions('shell', options);
  const given = String(trialOrSuite);
  if (options.tests || !TRIAL_ID.test(given)) return openShell(await testSubject(given, options), options);
  using results = openResults(options);
  return await openShell(await trialSubject(results, given, options), options);
}

async function openShell(subject: ShellSubject, options: ShellOptions): Promise<number> {
  const { exec = [], stdin, stdout, stderr, onMessage = () => {}, signal = new AbortController().signal } = options;
  const { WorkerHost, runShell } = await import('@evalfarm/worker');
  const { imageCache: imageCacheBytes } = loadConfig(cwdOf(options));
  const host = await WorkerHost.open(createLogger('warn', onMessage, 'message'), { imageCacheBytes });
  const run = async (): Promise<number> => {
    await host.prepare();
    return runShell(host, subject, { words: exec, stdin, stdout, stderr, onMessage });
  };
  try {
    return await unlessAborted(run(), signal);
  } finally {
    await host.close();
  }
}

function blobsFrom(read: (hash: BlobHash) => Promise<Uint8Array | undefined>): ShellSubject['blobs'] {
  const bytes = async (hash: BlobHash): Promise<Buffer> => {
    const blob = Buffer.from((await read(hash)) ?? []);
    if (hashOf(blob) !== hash) throw new UserError(`The stored file ${hash} is missing or damaged.`);
    return blob;
  };
  return { bytes, test: async (hash) => testSpecSchema.parse(blobJson(await bytes(hash))) };
}

async function testSubject(suite: string, options: ShellOptions): Promise<ShellSubject> {
  const { tests, env, allowNetwork, hidden = false } = options;
  if (options.attempt) throw new UserError(`--attempt is for a trial, and "${suite}" is read as a suite.`);
  const selected = await selectTests([suite], cwdOf(options), { tests, env });
  if (selected.count > 1)
    throw new UserError(
      `A shell opens one test, and ${selected.count} are selected. Choose one with --test; "evalfarm list ${suite}" names them.`,
    );
  const stored = new BlobSet();
  // A plan must name a judge if the test has a rubric, though a shell calls none.
  const judge = { id: 'none/none', settings: {}, sideModels: [], prices: {} };
  const plan = await planSelection(selected, { targets: [NOP] }, { repeats: 1, allowNetwork, judge }, stored);
  const { name, spec, limits } = plan.tests[0] as PlannedTest;
  const blobs = blobsFrom(async (hash) => stored.get(hash));
  const test = await blobs.test(spec);
  return { name: `Test ${oneLine(name)}`, test, limits, blobs, hidden, stepIndex: stepIndexOf(test, options, 1) };
}

async function trialSubject(results: Results, given: string, options: ShellOptions): Promise<ShellSubject> {
  const { hidden = false, start, trust, server } = options;
  if (options.env || options.allowNetwork)
    throw new UserError('--env and --allow-network are for a suite. A trial keeps what its run had.');
  const inputs = await results.trialInputs(given, options.attempt);
  const { trial, result, importedFrom, receivedFrom } = inputs;
  if (importedFrom !== undefined)
    throw new UserError(`Trial ${trial} cannot be rebuilt: it was imported, without its test and its workspace.`);
  if (receivedFrom !== undefined && !trust)
    throw new UserError(
      `Trial ${trial} came in the bundle ${receivedFrom}. Add --trust to run its test's install script and checks, which are code.`,
    );
  const blobs = blobsFrom((hash) => results.blob(hash));
  const test = await blobs.test(inputs.test);
  const reached = Math.max(result?.snapshots.length ?? 0, result?.collected?.length ?? 0, 1);
  const stepIndex = stepIndexOf(test, options, start ? 1 : reached);
  const problem = !start && whyNoWork(inputs, stepIndex, hidden && Boolean(test.steps[stepIndex]?.verifier));
  if (problem) throw new UserError(`Trial ${trial} cannot be rebuilt: ${problem}.${USE_START}`);
  return {
    name: `Trial ${trial} (${oneLine(test.name)})`,
    test,
    limits: inputs.limits,
    blobs,
    hidden,
    stepIndex,
    image: result?.image,
    work: start ? undefined : result,
    whyNoChecks:
      server && !trust ? "the checks are a server's code, which runs on this machine only with --trust" : undefined,
  };
}

function stepIndexOf({ steps }: TestSpec, { step }: ShellOptions, otherwise: number): number {
  if (step && step > steps.length)
    throw new UserError(`--step: the test has ${plural(steps.length, 'step')}, not ${step}.`);
  return (step ?? otherwise) - 1;
}

/** `needsArtifacts` is for a separate verifier, which gets those and no snapshot. */
function whyNoWork({ result }: TrialInputs, stepIndex: number, needsArtifacts: boolean): string | undefined {
  if (!result) return 'the attempt has not ended, or was lost with its worker';
  const { snapshots, collected, snapshotTooLarge, outcome } = result;
  const archives = (needsArtifacts ? collected : snapshots) ?? [];
  if (archives[stepIndex]) return undefined;
  if (archives.length > 0) return `the agent did not finish step ${stepIndex + 1}`;
  if (needsArtifacts && collected) return 'its artifacts were too large to store';
  if (!needsArtifacts && snapshotTooLarge) return 'its workspace was too large to store';
  if (outcome.status === 'scored') return 'its workspace was not kept';
  const cause = outcome.status === 'error' ? outcome.message : outcome.reason;
  return `it ended before its workspace was stored (${oneLine(cause, 300)})`;
}
