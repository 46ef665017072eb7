import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MISSING_DEPENDENCY_ADVICE } from '@evalfarm/ai-eval';
import { createRun, Store, StoreResults, type TrialRecord } from '@evalfarm/results';
import { planRun } from '@evalfarm/scheduler';
import { type FarmAddress, type Target, UserError } from '@evalfarm/shared';
import { loadSuites } from '@evalfarm/suites';
import { type ProgressOptions, patienceMsOf } from '../options.ts';
import { RunLoop } from './run-loop.ts';

/** Tries tests that evalfarm is writing, to see which of their cases pass. It has a private farm and a temporary store. */
export class ProbeRunner {
  private readonly folder = mkdtempSync(join(tmpdir(), 'evalfarm-ai-eval-'));
  private readonly store = Store.create(join(this.folder, 'store'));
  private readonly loop: RunLoop;
  private readonly removeFolder = (): void => rmSync(this.folder, { recursive: true, force: true });
  private tests = 0;

  constructor(
    configFolder: string,
    protected readonly options: Pick<ProgressOptions, 'onMessage' | 'signal'>,
  ) {
    this.loop = new RunLoop({ configFolder, patienceMs: patienceMsOf({}), onMessage: options.onMessage });
    // The folder holds copies of the project, which must not outlive a process that exits early.
    process.on('exit', this.removeFolder);
  }

  /** Throws if this machine cannot run trials. */
  ready(): Promise<FarmAddress> {
    return this.loop.ready();
  }

  /** Returns the path of a new folder for one test of the suite "ai-eval". */
  newFolder(): string {
    return join(this.folder, 'ai-eval', String(++this.tests));
  }

  /** Runs the test in a folder. Throws unless every trial gets a score. */
  async probe(folder: string, targets: Target[], repeats: number): Promise<TrialRecord[]> {
    const { store, loop } = this;
    const { onMessage = () => {}, signal } = this.options;
    // A case that the reference fails too is a finding here, and not an error.
    const run = createRun(
      store,
      planRun(await loadSuites([folder], folder), targets, { repeats, control: 'when-broken' }),
    );
    await loop.runToEnd(store, run, { onTrialUpdate() {}, onActivity() {}, onMessage }, signal);
    signal?.throwIfAborted();
    const trials: TrialRecord[] = [];
    for await (const trial of new StoreResults(store).trials(run.id)) {
      if (trial.status !== 'scored') {
        const cause = trial.error?.message ?? 'the farm stopped';
        const advice = cause.includes('the image has no') ? `\n${MISSING_DEPENDENCY_ADVICE}` : '';
        throw new UserError(`The project could not be tried in a sandbox: ${cause}${advice}`);
      }
      trials.push(trial);
    }
    return trials;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.loop[Symbol.asyncDispose]();
    this.store[Symbol.dispose]();
    this.removeFolder();
    process.off('exit', this.removeFolder);
  }
}
