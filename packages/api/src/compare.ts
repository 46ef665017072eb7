import { existsSync } from 'node:fs';
import {
  type Comparison,
  compareAcross,
  compare as compareScores,
  type Run,
  type TargetScores,
  targetId,
} from '@evalfarm/results';
import { isRefusal } from '@evalfarm/scheduler';
import { LATEST, UserError, unknownName, withoutVersion } from '@evalfarm/shared';
import { checkOptions, checkText } from './check-options.ts';
import { openResults } from './open-results.ts';
import { pathIn, type SourceOptions } from './options.ts';
import { loadScores, NoScoresFound, scoresOfRun } from './target-scores.ts';

export interface CompareOptions extends SourceOptions {
  /** The run to look in when `a` or `b` names only a target. Default: the latest. */
  run?: string;
}

interface Side {
  name: string;
  targets: TargetScores[];
  /** What the name stands for. A file counts as a run. */
  kind: 'run' | 'target' | 'agent' | 'model';
}

/**
 * Compares scores test by test. `a` and `b` are each a run, an exported file, RUN:TARGET, FILE:TARGET, or a target. In place
 * of a target, an agent stands for its targets with all models, and a model for its targets with all agents.
 */
export async function compare(a: string, b: string, options: CompareOptions = {}): Promise<Comparison> {
  checkText('compare', { a, b });
  checkOptions('compare', options);
  const sides = [await loadSide(a, options), await loadSide(b, options)] as const;
  const several = sides.find(({ kind, targets }) => kind !== 'run' && targets.length > 1);
  if (!several) return compareScores(sides[0].targets, sides[1].targets);
  // An agent against a model would pair a target with itself.
  const isMixed = sides.some(({ kind }) => kind !== 'run' && kind !== several.kind);
  const shared = several.kind === 'agent' ? 'model' : 'agent';
  const comparison = isMixed ? undefined : compareAcross(sides[0].targets, sides[1].targets, shared);
  if (comparison) return comparison;
  const choices = several.targets.map((one) => `"${targetId(one)}"`).join(', ');
  throw new UserError(
    `Several targets go by ${several.name}, and they cannot be paired with the other side's by ${shared}. Choose one: ${choices}`,
  );
}

async function loadSide(name: string, options: CompareOptions): Promise<Side> {
  const tryLoad = (source: string): Promise<TargetScores[] | undefined> =>
    loadScores(source, options).catch((error) => {
      if (error instanceof NoScoresFound) return undefined;
      throw error;
    });
  const isFile = existsSync(pathIn(options, name));
  const whole = isFile ? await tryLoad(name) : undefined;
  if (whole) return { name, kind: 'run', targets: whole };
  const [, source, target] = /^([^:]+):(.+)$/s.exec(name) ?? [];
  const inSource = source && (await tryLoad(source));
  if (inSource && target) return pickTargets(inSource, target);

  using results = openResults(options);
  const found = await results.run(name).catch(unlessServerDown);
  const ofRun = async (run: Run): Promise<Side> => ({ name, kind: 'run', targets: await scoresOfRun(results, run) });
  if (!(found instanceof UserError) && (found.id === name || name === LATEST)) return await ofRun(found);
  const run = await results.run(options.run);
  const isTarget = matching(run.targets, name).length > 0;
  if (found instanceof UserError) {
    if (!isTarget && !found.message.startsWith('Unknown run')) throw found;
  } else if (!isTarget) return await ofRun(found);
  else if (found.origin.name === name && found.id !== run.id && options.run === undefined)
    throw new UserError(
      `"${name}" is the name of run ${found.id}, and also a target of run ${run.id}. Write ${found.id} or "${run.id}:${name}".`,
    );
  return pickTargets(
    (await ofRun(run)).targets,
    name,
    `These are of run ${run.id}. Or name a run, a file, or RUN:TARGET.`,
  );
}

function unlessServerDown(error: unknown): UserError {
  if (isRefusal(error)) return error as UserError;
  throw error;
}

function matching<Target extends Pick<TargetScores, 'agent' | 'model'>>(targets: Target[], name: string): Target[] {
  const rules: ((one: Target) => boolean)[] = [
    (one) => targetId(one) === name,
    ({ agent, model }) => name === model || name === agent,
    ({ agent }) => name === withoutVersion(agent),
  ];
  return rules.map((rule) => targets.filter(rule)).find(({ length }) => length > 0) ?? [];
}

function pickTargets(all: TargetScores[], name: string, advice = ''): Side {
  const targets = matching(all, name);
  const [first] = targets;
  if (!first) throw unknownName('target', name, all.map(targetId), advice);
  return { name, targets, kind: targetId(first) === name ? 'target' : first.model === name ? 'model' : 'agent' };
}
