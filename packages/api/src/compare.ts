import { type Comparison, compare as compareScores, type TargetScores, targetId } from '@evalfarm/results';
import { UserError, unknownName } from '@evalfarm/shared';
import { checkOptions, checkText } from './check-options.ts';
import { openResults } from './open-results.ts';
import type { SourceOptions } from './options.ts';
import { loadScores, NoScoresFound, scoresOfSweep } from './target-scores.ts';

export interface CompareOptions extends SourceOptions {
  /** The run to look in when `a` or `b` names only a target. Default: the latest. */
  run?: string;
}

/** Compares scores test by test. `a` and `b` are each a run, an exported file, RUN:TARGET, FILE:TARGET, or a target. */
export async function compare(a: string, b: string, options: CompareOptions = {}): Promise<Comparison> {
  checkText('compare', { a, b });
  checkOptions('compare', options);
  return compareScores(await loadSide(a, options), await loadSide(b, options));
}

async function loadSide(name: string, options: CompareOptions): Promise<TargetScores[]> {
  const tryLoad = (source: string): Promise<TargetScores[] | undefined> =>
    loadScores(source, options).catch((error) => {
      if (error instanceof NoScoresFound) return undefined;
      throw error;
    });
  const whole = await tryLoad(name);
  if (whole) return whole;
  const [, source, target] = /^([^:]+):(.+)$/s.exec(name) ?? [];
  const inSource = source && (await tryLoad(source));
  if (inSource && target) return [pickTarget(inSource, target)];
  using results = openResults(options);
  const run = await results.run(options.run);
  return [
    pickTarget(
      await scoresOfSweep(results, run),
      name,
      `These are of run ${run.id}. Or name a run, a file, or RUN:TARGET.`,
    ),
  ];
}

function pickTarget(targets: TargetScores[], name: string, advice = ''): TargetScores {
  const exact = targets.filter((one) => targetId(one) === name);
  const [only, ...others] =
    exact.length > 0 ? exact : targets.filter(({ agent, model }) => name === model || name === agent);
  if (!only) throw unknownName('target', name, targets.map(targetId), advice);
  if (others.length === 0) return only;
  const choices = [only, ...others].map((one) => `"${targetId(one)}"`).join(', ');
  throw new UserError(`Several targets go by ${name}. Choose one: ${choices}`);
}
