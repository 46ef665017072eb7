// Fills in unknown costs from the prices that evalfarm.yaml has now.
import { pricerFor, splitModel } from '@evalfarm/models';
import type { Results, Run } from '@evalfarm/results';
import { type Config, judgeOf, loadConfig, type ModelSpec, NO_USAGE, type Price } from '@evalfarm/shared';
import { checkOptions } from './check-options.ts';
import { openResults } from './open-results.ts';
import { cwdOf, type SourceOptions } from './options.ts';

export interface RepriceOptions extends SourceOptions {
  /** Default: every run. */
  run?: string;
}

export interface Repriced {
  /** The runs in which some trials got another cost. */
  runs: { run: string; trials: number }[];
}

export async function reprice(options: RepriceOptions = {}): Promise<Repriced> {
  checkOptions('reprice', options);
  const config = loadConfig(cwdOf(options));
  using results = openResults(options);
  if (options.run !== undefined) return await repriceWork(results, await results.run(options.run), config);
  const runs: Repriced['runs'] = [];
  for (const { run } of (await results.runs({})).runs)
    runs.push(...(await repriceRun(results, await results.run(run), config)));
  return { runs };
}

/** A run shows the costs of the runs whose work it regraded or reused, so those are repriced with it. */
export async function repriceWork(results: Results, run: Run, config: Config): Promise<Repriced> {
  const runs: Repriced['runs'] = [];
  const seen = new Set<string>();
  for (let next: Run | undefined = run; next && !seen.has(next.id); ) {
    seen.add(next.id);
    runs.push(...(await repriceRun(results, next, config)));
    const sources = next.origin.reuse ? ((await results.summary(next.id)).reuse?.from ?? []) : [];
    for (const { run: id } of sources.filter((source) => !seen.has(source.run))) {
      seen.add(id);
      const source = await results.run(id).catch(() => undefined);
      if (source) runs.push(...(await repriceRun(results, source, config)));
    }
    const original: string | undefined = next.origin.regradeOf;
    // The original may have been deleted.
    next = original === undefined ? undefined : await results.run(original).catch(() => undefined);
  }
  return { runs };
}

async function repriceRun(results: Results, run: Run, config: Config): Promise<Repriced['runs']> {
  const targets = await Promise.all(run.targets.map(({ modelSpec }) => latePrice(modelSpec, config)));
  const judge = await latePrice(judgeOf(run), config);
  if (!judge && targets.every((price) => !price)) return [];
  const trials = await results.reprice(run.id, { targets, ...(judge && { judge }) });
  return trials > 0 ? [{ run: run.id, trials }] : [];
}

/** The store does not say which model a call went to. So with side models, exactly one of them all must have had no price. */
async function latePrice(model: ModelSpec | null | undefined, config: Config): Promise<Price | null> {
  if (!model) return null;
  const { provider, name } = splitModel(model.id);
  const priceOf = (one: string): Price | undefined => config.models.get(`${provider}/${one}`)?.price;
  let unpriced = [name, ...model.sideModels].filter((one) => !Object.hasOwn(model.prices, one));
  if (unpriced.length > 1 && unpriced.some(priceOf)) {
    const price = await pricerFor(model);
    unpriced = unpriced.filter((one) => price(one, NO_USAGE) === null);
  }
  return (unpriced.length === 1 && priceOf(unpriced[0] as string)) || null;
}
