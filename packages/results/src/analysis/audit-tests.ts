// Finds the tests that do not help to rank the run's targets.
import { isModelFreeAgent } from '@evalfarm/shared';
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

interface Scores {
  total: number;
  count: number;
}

function add<Key>(scores: Map<Key, Scores>, key: Key, score: number): void {
  const known = scores.get(key);
  if (!known) scores.set(key, { total: score, count: 1 });
  else {
    known.total += score;
    known.count++;
  }
}

/** Takes a run's trials one by one. */
export class TestAuditor {
  /** By test, and then by target. */
  private readonly scores = new Map<string, Map<string, Scores>>();

  add(test: string, target: string, agent: string, score: number | null): void {
    if (score === null || isModelFreeAgent(agent)) return;
    if (!this.scores.has(test)) this.scores.set(test, new Map());
    add(this.scores.get(test) as Map<string, Scores>, target, score);
  }

  findings(): TestFinding[] {
    // With one test there is no other to prefer.
    if (this.scores.size < 2) return [];
    const tests = [...this.scores].flatMap(([test, byTarget]) => {
      const scores = Array.from(byTarget.values(), ({ total, count }) => total / count);
      return scores.length < 2
        ? []
        : { test, targets: [...byTarget.keys()], scores, average: sum(scores) / scores.length };
    });
    // A target's strength is its lead over each test's average, so that missing a hard test does not raise it.
    const leads = new Map<string, Scores>();
    for (const { targets, scores, average } of tests)
      for (const [at, score] of scores.entries()) add(leads, targets[at] as string, score - average);

    const findings = tests.flatMap(({ test, targets, scores, average }) => {
      const ranked = scores.map((score, at) => {
        const { total, count } = leads.get(targets[at] as string) as Scores;
        return { score, otherTests: count - 1, strength: (total - (score - average)) / Math.max(1, count - 1) };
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
