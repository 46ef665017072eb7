import { compare, nameOf, type Sample, samplesOf } from '@evalfarm/scheduler';
import { UserError, unknownName } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions, ServerOptions } from '../options.ts';
import { openResults } from '../places.ts';
import { NoSuchSample, samplesNamed } from '../samples.ts';
import { renderComparison } from '../view/comparison.ts';
import { printResult } from '../view/text.ts';

interface Options extends CommonOptions, ServerOptions {
  run?: string;
}

export default async function compareSides(a: string, b: string, options: Options): Promise<number> {
  const comparison = compare(await side(a, options), await side(b, options));
  printResult(options, comparison, () => renderComparison(comparison, [a, b]));
  return EXIT.ok;
}

/** A run or a file; one target of it, after a colon; or a target of the run that --run names. */
async function side(name: string, options: Options): Promise<Sample[]> {
  const named = (source: string): Promise<Sample[] | undefined> =>
    samplesNamed(source, () => openResults(options)).catch((error) => {
      if (error instanceof NoSuchSample) return undefined;
      throw error;
    });
  const whole = await named(name);
  if (whole) return whole;
  const [, source, target] = /^([^:]+):(.+)$/s.exec(name) ?? [];
  const inSource = source && (await named(source));
  if (inSource && target) return [pick(inSource, target)];
  using place = openResults(options);
  const { id } = await place.results.run(options.run);
  return [
    pick(
      await samplesOf(place.results.trials(id)),
      name,
      `These are of run ${id}. Or name a run, a file, or RUN:TARGET.`,
    ),
  ];
}

function pick(samples: Sample[], name: string, advice = ''): Sample {
  const exact = samples.filter((one) => nameOf(one) === name);
  const [only, ...others] =
    exact.length > 0 ? exact : samples.filter(({ agent, model }) => name === model || name === agent);
  if (!only) throw unknownName('target', name, samples.map(nameOf), advice);
  if (others.length === 0) return only;
  const choices = [only, ...others].map((one) => `"${nameOf(one)}"`).join(', ');
  throw new UserError(`Several targets go by ${name}. Choose one: ${choices}`);
}
