import { formatScore, plural, shortList, UserError } from '@evalfarm/shared';
import type { TargetSummary } from '../reports/summary.ts';
import {
  ALPHA,
  chanceOfBrokenTest,
  dropPValue,
  isBroken,
  isSignificant,
  minPValue,
  type Stratum,
} from '../statistics/permutation.ts';
import { EPSILON, mean, sum } from '../statistics/scores.ts';
import { describeAgentChanges, describeTestChanges } from './changes.ts';
import { withoutSharedTrials } from './shared-trials.ts';
import { pairTargets, sharedTests, type TargetName, type TargetScores, targetId } from './target-scores.ts';

/** The result of one gate for one target. The verdict is `unknown` when there are too few scores to decide. */
export interface GateResult extends TargetName {
  gate: 'min-score' | 'baseline';
  verdict: 'pass' | 'fail' | 'unknown';
  message: string;
  warnings: string[];
  p?: number;
}

const MAX_EXAMPLES = 5;

/** `cannotRun` names the tests that the run left out. */
export function minScoreGate(targets: TargetSummary[], minScore: number, cannotRun: string[] = []): GateResult[] {
  return targets.map((target) => {
    const { agent, model, score, scoredTests, scoreWithErrorsAsZero, total, pending, cancelled, unneeded = 0 } = target;
    const partial = target.partial ? [`it was stopped early, and is judged on ${plural(scoredTests, 'test')}`] : [];
    const common = {
      agent,
      model,
      gate: 'min-score' as const,
      warnings: [...partial, ...cannotRunWarnings(cannotRun), ...overrideWarnings(target)],
    };
    if (score === null) return { ...common, verdict: 'unknown', message: 'no trial has a score' };
    const passes = score >= minScore - EPSILON;
    const message = `its score ${Math.floor(1e4 * (score + EPSILON)) / 1e4} ${passes ? 'reaches' : 'is below'} ${minScore}`;
    const scoreAtWorst = ((scoreWithErrorsAsZero ?? 0) * (total - pending - cancelled)) / (total - unneeded);
    if (passes && scoreAtWorst < minScore - EPSILON)
      return { ...common, verdict: 'unknown', message: `${message}, but the trials with no score could take it below` };
    if (
      passes &&
      cannotRun.length > 0 &&
      (scoreAtWorst * scoredTests) / (scoredTests + cannotRun.length) < minScore - EPSILON
    )
      return {
        ...common,
        verdict: 'unknown',
        message: `${message}, but the tests that cannot run could take it below`,
      };
    return { ...common, verdict: passes ? 'pass' : 'fail', message };
  });
}

function overrideWarnings({ score, scoreWithoutOverrides: original = score }: TargetSummary): string[] {
  const isSame = Math.abs((original ?? -1) - (score ?? -1)) <= EPSILON;
  return isSame
    ? []
    : [`without overrides, and with the tests that are set aside, its score is ${formatScore(original)}`];
}

function cannotRunWarnings(tests: string[]): string[] {
  return tests.length > 0 ? [`cannot run, and so not judged: ${shortList(tests, MAX_EXAMPLES)}`] : [];
}

/**
 * Throws if the baseline shares no target or no test with the planned run, so the user finds out before paying for it.
 */
export function assertBaselineMatches(baseline: TargetScores[], targets: TargetName[], tests: string[]): void {
  const matches = pairTargets(baseline, targets).flatMap(([before]) => before ?? []);
  if (matches.length === 0)
    throw new UserError(
      `--baseline has none of these targets. It has: ${shortList(baseline.map(targetId), MAX_EXAMPLES)}.`,
    );
  if (!matches.some((before) => tests.some((test) => before.tests.has(test) || before.setAside?.has(test))))
    throw new UserError(
      `--baseline has none of these tests. It has: ${shortList([...(matches[0]?.tests.keys() ?? [])], MAX_EXAMPLES)}.`,
    );
}

/**
 * Fails each target whose score dropped significantly from the baseline run. The 5% false alarm rate is divided among
 * the targets (Bonferroni).
 */
export function baselineGate(
  baseline: TargetScores[],
  current: TargetScores[],
  cannotRun: string[] = [],
): GateResult[] {
  const pairs = pairTargets(baseline, current);
  const alpha = ALPHA / Math.max(1, pairs.filter(([before]) => before).length);
  const paired = new Set(pairs.map(([before]) => before));
  const missing = baseline.filter((one) => !paired.has(one)).map(targetId);
  const results = pairs.map(([before, now]): GateResult => {
    const common = { agent: now.agent, model: now.model, gate: 'baseline' as const };
    if (before) return { ...common, ...judgeOwnTrials(before, { ...now, cannotRun }, alpha) };
    return {
      ...common,
      verdict: 'pass',
      message: 'it is new',
      warnings: ['the baseline lacks it, so it is not judged'],
    };
  });
  // A target that is gone has no result of its own, so the last result names it.
  if (missing.length > 0)
    results.at(-1)?.warnings.push(`targets of the baseline that this run lacks: ${shortList(missing, MAX_EXAMPLES)}`);
  return results;
}

type Judgement = Omit<GateResult, keyof TargetName | 'gate'>;

/** A trial that was reused from the baseline counts on the baseline's side only. */
function judgeOwnTrials(before: TargetScores, now: TargetScores, alpha: number): Judgement {
  const { a, b, shared } = withoutSharedTrials(before, now);
  const judged = testForDrop(a, b, alpha);
  if (shared === 0) return judged;
  const warning = `not judged, since the baseline has the very same ones: ${plural(shared, 'reused trial')}`;
  const hasNothingLeft = ![...b.tests.keys(), ...(b.cannotRun ?? [])].some((name) => a.tests.has(name));
  return {
    ...judged,
    ...(hasNothingLeft && { verdict: 'pass', message: "no drop, since its trials are the baseline's own" }),
    warnings: [warning, ...judged.warnings],
  };
}

function testForDrop(before: TargetScores, now: TargetScores, alpha: number): Judgement {
  const tests = sharedTests(before, now).map(({ name, a, b }) => ({ name, before: a.scores, now: b.scores }));
  const unscoredTests = [...now.tests]
    .filter(([name, { scores }]) => before.tests.has(name) && !(scores.length && before.tests.get(name)?.scores.length))
    .map(([name]) => name);
  const unscoredMessage = `${before.raced || now.raced ? 'a race or errors' : 'errors'} hide the answer, since a side has no score on ${shortList(unscoredTests, MAX_EXAMPLES)}`;
  const differences = describeDifferences(before, now);
  if (tests.length === 0) {
    const message = unscoredTests.length > 0 ? unscoredMessage : 'it shares no test with the baseline';
    return { verdict: 'unknown', message, warnings: differences };
  }
  const judged = judgeScores(tests, alpha);
  const isHidden = judged.verdict !== 'fail' && unscoredTests.length > 0;
  const lost = now.cannotRun?.filter((name) => before.tests.get(name)?.scores.length) ?? [];
  const lostMessage = `the baseline has a score on tests that now cannot run: ${shortList(lost, MAX_EXAMPLES)}`;
  return {
    ...judged,
    ...(judged.verdict !== 'fail' && lost.length > 0 && { verdict: 'unknown', message: lostMessage }),
    ...(isHidden && { verdict: 'unknown', message: unscoredMessage }),
    warnings: [...judged.warnings, ...differences],
  };
}

function judgeScores(tests: (Stratum & { name: string })[], alpha: number): Judgement {
  const listed = (some: typeof tests): string =>
    shortList(
      some.map(({ name }) => name),
      MAX_EXAMPLES,
    );
  const dropOf = ({ before, now }: Stratum): number => (mean(before) as number) - (mean(now) as number);
  const fallen = tests.filter((test) => dropOf(test) > EPSILON).sort((a, b) => dropOf(b) - dropOf(a));
  const hasDropped = sum(tests.map(dropOf)) > EPSILON;
  const broken = tests.filter(isBroken);

  // The noise of the other tests can hide one broken test in the mean, so such a test is also judged by itself. That
  // may use half of the false alarm rate, and the mean gets what it leaves.
  const chanceOfBroken = chanceOfBrokenTest(tests);
  const judgesBrokenTests = isSignificant(chanceOfBroken, alpha / 2);
  const alphaOfMean = judgesBrokenTests ? alpha - chanceOfBroken : alpha;
  const canFire = isSignificant(minPValue(tests), alphaOfMean);
  const p = dropPValue(tests, alphaOfMean);

  const [was, is] = (['before', 'now'] as const).map((side) =>
    mean(tests.map((test) => mean(test[side]) as number))?.toFixed(2),
  );
  const change = `from ${was} to ${is} on ${plural(tests.length, 'test')}`;
  const common = { p, warnings: [] };
  if (isSignificant(p, alphaOfMean))
    return { ...common, verdict: 'fail', message: `it fell ${change}, p = ${p.toPrecision(2)}: ${listed(fallen)}` };
  const reversed = tests.map(({ before, now }) => ({ before: now, now: before }));
  const hasClearlyRisen = (): boolean => !hasDropped && isSignificant(dropPValue(reversed, alpha), alpha);
  if (broken.length > 0 && judgesBrokenTests && !hasClearlyRisen())
    return {
      ...common,
      verdict: 'fail',
      message: `every repeat now fails on ${listed(broken)}, and it went ${change}`,
    };

  // If as many tests swung as far the other way, such swings are part of this suite's noise. Single trials flip easily,
  // so there half as many are enough.
  const excused = reversed.filter(isBroken).length * (tests.every(({ now }) => now.length === 1) ? 2 : 1);
  if (hasDropped && (!canFire || broken.length > excused)) {
    const message = `it fell ${change}, with too few trials to tell that from chance. Add repeats, on both sides. It fell on: ${listed(fallen)}`;
    return { ...common, verdict: 'unknown', message };
  }
  const warnings = [
    !canFire && 'with so few trials it can never fire; add repeats, on both sides',
    broken.length > 0 && `every repeat now fails on ${listed(broken)}, though other tests rose`,
  ].filter((warning) => warning !== false);
  return { p, warnings, verdict: 'pass', message: `no drop beyond noise: ${change}, p = ${p.toPrecision(2)}` };
}

/** What the gate could not judge, and what else than the model may explain its verdict. */
function describeDifferences(before: TargetScores, now: TargetScores): string[] {
  const onlyIn = (one: TargetScores, other: TargetScores): string[] =>
    [...one.tests.keys()].filter((name) => !other.tests.has(name) && !other.setAside?.has(name));
  const changed = sharedTests(before, now).filter(({ a, b }) => describeTestChanges(a, b).length > 0);
  const overridden = ({ overridden: count }: TargetScores, side: string): string[] =>
    count ? [`${plural(count, 'trial')} of ${side}`] : [];
  const lists: [string, string[]][] = [
    ['in the baseline but not in this run, and so not judged', onlyIn(before, now)],
    ['not in the baseline, and so not judged', onlyIn(now, before)],
    ['set aside on a side, and so not judged', [...new Set([...(before.setAside ?? []), ...(now.setAside ?? [])])]],
    ['overridden', [...overridden(before, 'the baseline'), ...overridden(now, 'this run')]],
    ["the definition or the limits differ from the baseline's", changed.map(({ name }) => name)],
    ['changed since the baseline', describeAgentChanges(before, now)],
  ];
  return [
    ...cannotRunWarnings(now.cannotRun ?? []),
    ...lists.flatMap(([title, items]) => (items.length > 0 ? `${title}: ${shortList(items, MAX_EXAMPLES)}` : [])),
  ];
}
