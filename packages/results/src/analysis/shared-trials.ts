// With --reuse, two runs can hold the very same trial. It is no evidence that they agree, so it must count only once.
import type { TargetScores, TestScores } from './target-scores.ts';

export interface OwnTrials {
  a: TargetScores;
  b: TargetScores;
  /** How many trials both sides had. */
  shared: number;
}

/**
 * Takes the trials that both sides have out of `b`. Where that would leave `b` nothing on a test, `eitherWay` takes them out
 * of `a` instead, if that has others. Failing that, neither side keeps the test.
 */
export function withoutSharedTrials(a: TargetScores, b: TargetScores, { eitherWay = false } = {}): OwnTrials {
  const own = { a, b, shared: 0 };
  for (const [name, inB] of b.tests) {
    const inA = a.tests.get(name);
    const works = inA && sharedWorks(inA, inB);
    if (!inA || !works) continue;
    if (own.shared === 0) [own.a, own.b] = [a, b].map(copyOf) as [TargetScores, TargetScores];
    own.shared += works.size;
    if (works.size < inB.scores.length) own.b.tests.set(name, without(inB, works));
    else if (eitherWay && works.size < inA.scores.length) own.a.tests.set(name, without(inA, works));
    else for (const side of [own.a, own.b]) side.tests.delete(name);
  }
  return own;
}

/** Undefined if there are none. Also if new checks gave one another score: that is a change, as in any regrade. */
function sharedWorks(a: TestScores, b: TestScores): Set<string> | undefined {
  if (!a.hasReused && !b.hasReused) return undefined;
  const scoresOfA = new Map(a.works?.map((work, index) => [work, a.scores[index]]));
  const shared = [...(b.works?.entries() ?? [])].filter(([, work]) => scoresOfA.has(work));
  const isUnchanged = shared.every(([index, work]) => scoresOfA.get(work) === b.scores[index]);
  return shared.length > 0 && isUnchanged ? new Set(shared.map(([, work]) => work)) : undefined;
}

function without(test: TestScores, works: Set<string>): TestScores {
  return { ...test, scores: test.scores.filter((_, index) => !works.has(test.works?.[index] ?? '')), works: undefined };
}

function copyOf(target: TargetScores): TargetScores {
  return { ...target, tests: new Map(target.tests) };
}
