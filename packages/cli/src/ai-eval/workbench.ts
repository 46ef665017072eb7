import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createRun, loadSuites, NOP, planRun, Store, StoreResults } from '@evalfarm/scheduler';
import {
  type Baseline,
  HARNESS,
  judgeHarness,
  judgeProjectTests,
  PROJECT,
  type Purpose,
  type Task,
  writeTestFolder,
} from '@evalfarm/scheduler/ai-eval';
import { type CheckResult, UserError } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import { onStopSignals } from '../signals.ts';
import { Sweep } from '../sweep.ts';
import { tell } from '../view/text.ts';

/** Tries a harness on the untouched project: as trials of `nop`, on a farm and in a store of its own. */
export class Workbench {
  private readonly folder = mkdtempSync(join(tmpdir(), 'evalfarm-ai-eval-'));
  private readonly store = Store.create(join(this.folder, 'store'));
  private readonly sweep: Sweep;
  private readonly signals: Disposable;
  private slowestMs = 0;
  private tests = 0;

  constructor(configFolder: string) {
    this.sweep = new Sweep({ configFolder });
    // The folder holds copies of the project. The farm cleans up after itself, however this process ends.
    this.signals = onStopSignals(() => {
      rmSync(this.folder, { recursive: true, force: true });
      process.exit(EXIT.unscored);
    });
  }

  ready(): Promise<void> {
    return this.sweep.ready();
  }

  /** A string says what is wrong with the harness. */
  async tryHarness(task: Task): Promise<Baseline | string> {
    const [checks = []] = await this.probe(task, HARNESS, 1);
    return judgeHarness(checks, task);
  }

  /** What the real test is to check. It runs the project's own tests for that. */
  async purposeOf(task: Task, baseline: Baseline, maxIterations: number): Promise<Purpose & { guards: string[] }> {
    const hasTests = task.harness.language.projectTests(task.project.files);
    const { guards, notice } = judgeProjectTests(hasTests ? await this.probe(task, PROJECT, 2) : [], task);
    if (notice) tell(notice);
    return { ...baseline, guards, maxIterations, slowestMs: this.slowestMs };
  }

  /** For a test of the suite "ai-eval". */
  newFolder(): string {
    return join(this.folder, 'ai-eval', String(++this.tests));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.signals[Symbol.dispose]();
    await this.sweep[Symbol.asyncDispose]();
    this.store[Symbol.dispose]();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async probe(task: Task, probe: typeof HARNESS | typeof PROJECT, repeats: number): Promise<CheckResult[][]> {
    const { store, sweep } = this;
    const folder = this.newFolder();
    writeTestFolder(folder, task, { probe });
    const run = createRun(store, planRun(await loadSuites([folder], folder), [NOP], { repeats }));
    await sweep.finish(store, run, { onRecorded() {}, onActivity() {}, say: tell });
    const all: CheckResult[][] = [];
    for await (const { status, error, checks, durationMs } of new StoreResults(store).trials(run.id)) {
      if (status !== 'scored')
        throw new UserError(`The project could not be tried in a sandbox: ${error?.message ?? 'the farm stopped'}`);
      // The first trial may have waited for an image.
      if (probe === PROJECT) this.slowestMs = Math.max(this.slowestMs, durationMs ?? 0);
      all.push(checks);
    }
    return all;
  }
}
