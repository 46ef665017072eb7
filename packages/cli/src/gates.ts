import {
  baselineGate,
  demandBaseline,
  type GateFinding,
  type Layout,
  minScoreGate,
  type Results,
  type RunSummary,
  type Sample,
  samplesOf,
} from '@evalfarm/scheduler';
import type { CommonOptions, GateOptions, ServerOptions } from './options.ts';
import { openResults } from './places.ts';
import { samplesNamed } from './samples.ts';

/** What --min-score and --baseline ask of a run. */
export class Gates {
  private constructor(
    private readonly minScore: number | undefined,
    private readonly baseline: Sample[] | undefined,
  ) {}

  /** Before the run, so that a wrong baseline costs nothing. */
  static async of(
    { tests, targets }: Pick<Layout, 'tests' | 'targets'>,
    options: GateOptions & CommonOptions & ServerOptions,
  ): Promise<Gates> {
    const baseline =
      options.baseline === undefined ? undefined : await samplesNamed(options.baseline, () => openResults(options));
    if (baseline)
      demandBaseline(
        baseline,
        targets,
        tests.map(({ name }) => name),
      );
    return new Gates(options.minScore, baseline);
  }

  async judge(results: Results, { run, targets }: RunSummary): Promise<GateFinding[]> {
    const { minScore, baseline } = this;
    return [
      ...(minScore === undefined ? [] : minScoreGate(targets, minScore)),
      ...(baseline ? baselineGate(baseline, await samplesOf(results.trials(run))) : []),
    ];
  }
}
