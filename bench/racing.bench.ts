// Replays public results through the scheduler's stopping rules, in the order in which a run would number its trials.
// Usage: bench/run racing FILE [REPLAYS], where FILE is terminal-bench-2-results.jsonl.gz.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import { agree, unbiasedWeights } from '../packages/results/src/statistics/adaptive-repeats.ts';
import { sum } from '../packages/results/src/statistics/scores.ts';
import { trialOrder } from '../packages/results/src/store/trial-order.ts';
import type { BlockRule } from '../packages/scheduler/src/stopping/block-rule.ts';
import { Race } from '../packages/scheduler/src/stopping/race.ts';
import { WidthRule } from '../packages/scheduler/src/stopping/width.ts';
import { FIRST_REPEATS, type RuleOf } from '../packages/shared/src/stopping.ts';

type Subject = Record<string, { successes: number; trials: number }>;
/** The scores of one target, by test and repeat. A trial that the data lacks is an error. */
type Scores = number[][];

const REPEATS = 5;
const [file, replays = '1000'] = process.argv.slice(2);
if (!file) throw new Error('usage: bench/run racing FILE [REPLAYS]');
const lines = gunzipSync(readFileSync(file)).toString().trim().split('\n');
const subjects = lines.map((line): Subject => JSON.parse(line).responses).sort((a, b) => rateOf(b) - rateOf(a));
const tests = Object.keys(subjects[0] ?? {}).map((name) => ({ name }));
const generator = mersenne(1);
const random = (): number => uniformFloat64(generator);

function mean(values: number[]): number {
  return sum(values) / values.length;
}

function rateOf(subject: Subject): number {
  return mean(Object.values(subject).map(({ successes, trials }) => successes / trials));
}

function shuffled<T>(items: T[]): T[] {
  const keyed = items.map((item) => ({ item, key: random() }));
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}

/** Its published trials, in a random order. */
function published(subject: Subject): Scores {
  return tests.map(({ name }) => {
    const { successes = 0, trials = 0 } = subject[name] ?? {};
    return shuffled(Array.from({ length: trials }, (_, index) => Number(index < successes)));
  });
}

/** New trials, at its published rate for each test. */
function drawn(subject: Subject, repeats = REPEATS): Scores {
  return tests.map(({ name }) => {
    const { successes = 0, trials = 1 } = subject[name] ?? {};
    return Array.from({ length: repeats }, () => Number(random() < successes / trials));
  });
}

/** Returns the tests that each target ran, once for each block. */
function replay(rule: BlockRule, stopping: RuleOf<'race' | 'width'>, targets: Scores[]): number[][] {
  const cells = tests.map((_, test) => ({ test, target: 0, repeats: REPEATS }));
  const ran = targets.map((): number[] => []);
  for (const [test, , repeat] of trialOrder({ cells, tests, origin: { stopping } })) {
    if (rule.live.length === 0) break;
    if (stopping.kind === 'width' && repeat > 1) continue;
    const end = stopping.kind === 'width' ? REPEATS : repeat;
    for (const target of rule.live) ran[target]?.push(test);
    rule.add(new Map(rule.live.map((target) => [target, targets[target]?.[test]?.slice(repeat - 1, end) ?? []])));
  }
  return ran;
}

/** Prints the mean of each figure over the replays. */
function measure(title: string, once: (seed: number) => Record<string, number | boolean>): void {
  const all = Array.from({ length: Number(replays) }, (_, seed) => once(seed));
  const figures = Object.keys(all[0] ?? {}).map(
    (name) => `${name} ${(100 * mean(all.map((one) => Number(one[name])))).toFixed(1)}%`,
  );
  console.log(`${title}: ${figures.join(', ')}`);
}

function race(title: string, pick: () => Subject[], scoresOf: (subject: Subject) => Scores, best = 1): void {
  measure(title, (seed) => {
    const field = pick();
    const stopping = { kind: 'race', best, confidence: 0.95, seed } as const;
    const blocks = tests.length * REPEATS;
    const rule = new Race(stopping, { targets: field.length, blocks });
    const ran = replay(
      rule,
      stopping,
      field.map((subject) => scoresOf(subject)),
    );
    const rates = field.map(rateOf);
    const isTop = (target: number): boolean => rates.filter((rate) => rate > (rates[target] ?? 0)).length < best;
    const { stops } = rule.state();
    const winners = stops.filter(({ beatenBy }) => beatenBy.length === 0);
    return {
      saved: 1 - ran.flat().length / (field.length * blocks),
      'winner named': winners.length > 0,
      'worse target named': winners.some(({ target }) => !isTop(target)),
      'a best target dropped': stops.some(({ target, beatenBy }) => beatenBy.length > 0 && isTop(target)),
    };
  });
}

const some = (count: number): Subject[] => shuffled(subjects).slice(0, count);
race('best of 8 random', () => some(8), published);
race('best of the top 16', () => subjects.slice(0, 16), published);
race('best 3 of 8 random', () => some(8), published, 3);
race('best of the top 16, new trials', () => subjects.slice(0, 16), drawn);
for (const count of [2, 3, 8, 16]) race(`${count} identical`, () => Array(count).fill(some(1)[0]), drawn);

for (const [name, subject = {}] of Object.entries({ best: subjects[0], worst: subjects.at(-1) })) {
  measure(`width 0.25, the ${name} target`, (seed) => {
    const scores = drawn(subject);
    const [ran = []] = replay(new WidthRule(0.25, 1), { kind: 'width', width: 0.25, seed }, [scores]);
    const estimate = mean(ran.map((test) => mean(scores[test] ?? [])));
    return { saved: 1 - ran.length / tests.length, bias: estimate - rateOf(subject) };
  });
  measure(`adaptive repeats of 10, the ${name} target`, () => {
    const cells = drawn(subject, 10).map((all) => {
      const first = all.slice(0, FIRST_REPEATS);
      const ran = agree(first) ? first : all;
      const weights = ran === all ? unbiasedWeights(all) : [];
      return { ran, estimate: mean(ran.map((score, index) => score * (weights[index] ?? 1))) };
    });
    return {
      saved: 1 - mean(cells.map(({ ran }) => ran.length)) / 10,
      bias: mean(cells.map(({ estimate }) => estimate)) - rateOf(subject),
      'bias without weights': mean(cells.map(({ ran }) => mean(ran))) - rateOf(subject),
    };
  });
}
