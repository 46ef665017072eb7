import {
  assertBaselineMatches,
  baselineGate,
  type GateResult,
  minScoreGate,
  type Results,
  type Run,
  type RunSummary,
  scoresByTarget,
  type TargetScores,
} from '@evalfarm/results';
import type { PlanOutline } from '@evalfarm/shared';
import type { GateOptions, SourceOptions } from './options.ts';
import { baselineFor, loadScores } from './target-scores.ts';

/** The conditions that --min-score and --baseline put on a run's result. */
export class Gates {
  private constructor(
    private readonly minScore: number | undefined,
    private readonly baseline: TargetScores[] | undefined,
  ) {}

  /** Loads and checks the baseline. Call it before the run starts, so that a wrong baseline costs nothing. */
  static async load(
    { id, tests, targets }: Pick<PlanOutline, 'tests' | 'targets'> & Partial<Pick<Run, 'id'>>,
    options: GateOptions & SourceOptions,
  ): Promise<Gates> {
    const baseline =
      options.baseline === undefined
        ? undefined
        : await loadScores(await baselineFor(id, options.baseline, options), options);
    if (baseline)
      assertBaselineMatches(
        baseline,
        targets,
        tests.map(({ name }) => name),
      );
    return new Gates(options.minScore, baseline);
  }

  async evaluate(results: Results, { run, targets, cannotRun = [] }: RunSummary): Promise<GateResult[]> {
    const { minScore, baseline } = this;
    const leftOut = cannotRun.map(({ test }) => test);
    return [
      ...(minScore === undefined ? [] : minScoreGate(targets, minScore, leftOut)),
      ...(baseline ? baselineGate(baseline, await scoresByTarget(results.trials(run)), leftOut) : []),
    ];
  }
}
