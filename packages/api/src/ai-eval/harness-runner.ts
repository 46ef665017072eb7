import {
  type CheckSelection,
  HARNESS_CHECK,
  type HarnessCases,
  type HarnessTask,
  PROJECT_CHECK,
  selectGuards,
  validateHarness,
  writeTestFolder,
} from '@evalfarm/ai-eval';
import { type CheckResult, NOP } from '@evalfarm/shared';
import { ProbeRunner } from '../runners/probe-runner.ts';

/** Runs a harness, or the project's own tests, on the unchanged project, as trials of `nop`. */
export class HarnessRunner extends ProbeRunner {
  private slowestMs = 0;

  /** Returns which of the harness's cases fail and pass today, or a string that says what is wrong with the harness. */
  async tryHarness(task: HarnessTask): Promise<HarnessCases | string> {
    const [checks = []] = await this.runChecks(task, HARNESS_CHECK, 1);
    return validateHarness(checks, task);
  }

  /**
   * Decides what the agents' test will check: the harness's cases and, as guards, the project's tests that pass today.
   */
  async chooseChecks(
    task: HarnessTask,
    cases: HarnessCases,
    maxIterations: number,
  ): Promise<CheckSelection & { guards: string[] }> {
    const hasTests = task.harness.language.projectTests(task.project.files);
    const { guards, notice } = selectGuards(hasTests ? await this.runChecks(task, PROJECT_CHECK, 2) : [], task);
    if (notice) this.options.onMessage?.(notice);
    return { ...cases, guards, maxIterations, slowestMs: this.slowestMs };
  }

  private async runChecks(
    task: HarnessTask,
    probe: typeof HARNESS_CHECK | typeof PROJECT_CHECK,
    repeats: number,
  ): Promise<CheckResult[][]> {
    const folder = this.newFolder();
    writeTestFolder(folder, task, { probe });
    const trials = await this.probe(folder, [NOP], repeats);
    // The harness's trial is not timed, since it comes first and may have waited for an image.
    if (probe === PROJECT_CHECK)
      this.slowestMs = Math.max(this.slowestMs, ...trials.map(({ durationMs }) => durationMs ?? 0));
    return trials.map(({ checks }) => checks);
  }
}
