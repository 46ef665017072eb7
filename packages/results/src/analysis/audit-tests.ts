// Finds the tests that do not help to rank the run's targets.
import { EPSILON, mean, sum } from '../statistics/scores.ts';

export interface TestFinding {
  kind: 'weaker-do-better' | 'all-pass' | 'no-separation';
  test: string;
  /** How many targets have a score on it. */
  targets: number;
  /** The test's mean score in the stronger and the weaker half of those, as the other tests rank them. */
  stronger: number;
  weaker: number;
}

/** The question that each kind of finding puts to the user, most serious kind first. */
export const TEST_QUESTIONS: Record<TestFinding['kind'], string> = {
  'weaker-do-better':
    'Weaker targets do better on these tests. Does a check reward a shortcut, or reject a thorough solution? With few repeats it may be chance.',
  'all-pass': 'Every target passes these tests, so they rank none of them. Are they still worth their cost?',
  'no-separation': 'All targets get nearly the same score on these tests. Is a part too hard for all, or impossible?',
};
const KINDS = Object.keys(TEST_QUESTIONS);

const SAME_SCORE = 0.05;
const MIN_REVERSAL = 0.25;
/** Fewer say too little about which target is the stronger. */
const MIN_OTHER_TESTS = 5;

/** A sum and a count for each target, by its index. */
class SumsByTarget {
  readonly totals: number[] = [];
  readonly counts: number[] = [];

  add(target: number, value: number): void {
    this.totals[target] = (this.totals[target] ?? 0) + value;
    this.counts[target] = (this.counts[target] ?? 0) + 1;
  }
}

/** Takes the scored trials of a run's real agents one by one. */
export class TestAuditor {
  private readonly byTest = new Map<string, SumsByTarget>();

  add(test: string, target: number, score: number): void {
    if (!this.byTest.has(test)) this.byTest.set(test, new SumsByTarget());
    this.byTest.get(test)?.add(target, score);
  }

  findings(): TestFinding[] {
    // With one test there is no other to prefer.
    if (this.byTest.size < 2) return [];
    // A target's strength is its lead over each test's average, so that missing a hard test does not raise it.
    const leads = new SumsByTarget();
    const tests = [...this.byTest].flatMap(([test, { totals, counts }]) => {
      const targets = [...counts.keys()].filter((target) => counts[target]);
      if (targets.length < 2) return [];
      const scores = targets.map((target) => (totals[target] as number) / (counts[target] as number));
      const average = sum(scores) / scores.length;
      for (let at = 0; at < targets.length; at++) leads.add(targets[at] as number, (scores[at] as number) - average);
      return { test, targets, scores, average };
    });

    const findings = tests.flatMap(({ test, targets, scores, average }) => {
      const ranked = targets.map((target, at) => {
        const score = scores[at] as number;
        const otherTests = (leads.counts[target] as number) - 1;
        const otherLeads = (leads.totals[target] as number) - (score - average);
        return { score, otherTests, strength: otherLeads / Math.max(1, otherTests) };
      });
      return findingOf(test, ranked) ?? [];
    });
    return findings.sort(
      (a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || b.weaker - b.stronger - (a.weaker - a.stronger),
    );
  }
}

function findingOf(test: string, all: Record<'score' | 'otherTests' | 'strength', number>[]): TestFinding | undefined {
  const scores = all.map(({ score }) => score);
  const [lowest, highest] = [Math.min(...scores), Math.max(...scores)];
  const ranked = all.filter(({ otherTests }) => otherTests >= MIN_OTHER_TESTS).sort((a, b) => a.strength - b.strength);
  // Targets that tie with the middle belong to neither half.
  const middle = ((ranked[(ranked.length - 1) >> 1]?.strength ?? 0) + (ranked[ranked.length >> 1]?.strength ?? 0)) / 2;
  const half = (side: 1 | -1): number =>
    mean(ranked.filter(({ strength }) => side * (strength - middle) > EPSILON).map(({ score }) => score)) ??
    sum(scores) / scores.length;
  const figures = { test, targets: all.length, stronger: half(1), weaker: half(-1) };
  if (lowest === 1) return { kind: 'all-pass', ...figures };
  if (highest - lowest <= SAME_SCORE + EPSILON) return { kind: 'no-separation', ...figures };
  return figures.weaker - figures.stronger >= MIN_REVERSAL - EPSILON
    ? { kind: 'weaker-do-better', ...figures }
    : undefined;
}
