// Which tests a filter selects, going only by their suites, names and tags.
import { hashOf, UserError, unknownName } from '@evalfarm/shared';
import { matcherFor } from '@evalfarm/shared/test-glob';
import type { ListedTest } from './formats/format.ts';

/** Keeps the tests that match any of the globs and have any of the tags. An empty list does not filter. */
export interface TestFilter {
  /** Each is for a test's name, with or without "SUITE/" before it. */
  tests?: string[];
  tags?: string[];
  /** Of those, keeps only the tests with these names, even if that leaves none. */
  among?: Set<string>;
  /** Of those, keeps only this many: the first ones, or a sample that `seed` chooses. */
  first?: number;
  sample?: number;
  seed?: number;
  /** Two suites may have a test of the same name, which is an error only where they meet in one run. */
  areSuitesApart?: boolean;
}

export type NameAndTags = Pick<ListedTest, 'name' | 'tags'>;
type Named = Pick<ListedTest, 'suite' | 'name'>;

export const DEFAULT_SEED = 0;

const SPECIAL = /[\\*?[\]{}()|!+@"]/g;
const PLAIN_GLOB = /^(?:[^\\*?[\]{}()|!+@"]|\\\W)+$/;

/** The glob that matches only this name. */
export function globFor(name: string): string {
  return name.replace(SPECIAL, '\\$&');
}

/**
 * A sample is the tests whose names have the lowest hashes. So it does not depend on their order, a larger one holds a
 * smaller one, and a test that is added displaces at most one other.
 */
export function subsetOf(tests: NameAndTags[], { first, sample, seed = DEFAULT_SEED }: TestFilter): Set<NameAndTags> {
  if (sample === undefined) return new Set(tests.slice(0, first));
  const ranked = tests.map((test) => ({
    test,
    rank: Number.parseInt(hashOf(`${seed} ${test.name}`).slice(0, 13), 16),
  }));
  ranked.sort((a, b) => a.rank - b.rank);
  return new Set(ranked.slice(0, sample).map(({ test }) => test));
}

/** Applies a filter to tests as they come, and can then tell which of its globs or tags matched nothing. */
export class Selector {
  /** Of the selected tests, before `first` or `sample` applies. */
  readonly totals = { count: 0, tags: new Set<string>() };
  readonly isSubset: boolean;
  /** The globs that are only a name, by that name. A run that is listed test by test has very many. */
  private readonly plain = new Map<string, string[]>();
  private readonly patterns: { glob: string; matches: (test: Named) => boolean }[] = [];
  private readonly unused: Set<string>;
  private readonly known = { names: [] as string[], tags: new Set<string>() };
  private hasMatch = false;

  constructor(private readonly filter: TestFilter) {
    if (filter.first !== undefined && filter.sample !== undefined)
      throw new UserError('Give only one of --first and --sample.');
    this.isSubset = (filter.first ?? filter.sample) !== undefined;
    this.unused = new Set(filter.tests);
    for (const glob of this.unused) {
      if (!PLAIN_GLOB.test(glob)) this.patterns.push({ glob, matches: matcherFor(glob) });
      else
        for (const name of new Set([glob, glob.replace(/\\(.)/gs, '$1')]))
          this.plain.set(name, [...(this.plain.get(name) ?? []), glob]);
    }
  }

  selects(test: ListedTest): boolean {
    return this.matches(test) && (this.filter.among?.has(test.name) ?? true);
  }

  /** Like `selects`, for the first time that a test is seen. */
  offer(test: ListedTest): boolean {
    if (this.filter.tests?.length) this.known.names.push(test.name);
    for (const tag of test.tags) this.known.tags.add(tag);
    if (this.unused.size > 0) for (const glob of this.globsOf(test)) this.unused.delete(glob);
    this.hasMatch ||= this.matches(test);
    if (!this.selects(test)) return false;
    for (const tag of test.tags) this.totals.tags.add(tag);
    this.totals.count++;
    return true;
  }

  /** Whether no later test could be taken, or be the one that a glob or a tag names. */
  hasSeenEnough(): boolean {
    const { first = Infinity, tags = [] } = this.filter;
    return this.totals.count >= first && this.unused.size === 0 && tags.every((tag) => this.known.tags.has(tag));
  }

  /** Throws if the filter names something that no test has. */
  finish(): void {
    const { tests: globs = [], tags = [] } = this.filter;
    const names = this.known.names.splice(0);
    const [unused] = this.unused;
    if (unused !== undefined) throw unknownName('test', unused, names);
    const unknown = tags.find((tag) => !this.known.tags.has(tag));
    if (unknown !== undefined) throw unknownName('tag', unknown, this.known.tags);
    if (!this.hasMatch)
      throw new UserError(`No test matches both --test ${globs.join(', ')} and --tag ${tags.join(', ')}.`);
  }

  private globsOf(test: Named): string[] {
    return [
      ...[test.name, `${test.suite}/${test.name}`].flatMap((name) => this.plain.get(name) ?? []),
      ...this.patterns.flatMap(({ glob, matches }) => (matches(test) ? glob : [])),
    ];
  }

  private matches(test: ListedTest): boolean {
    const { tests: globs = [], tags = [] } = this.filter;
    return (
      (globs.length === 0 || this.globsOf(test).length > 0) &&
      (tags.length === 0 || tags.some((tag) => test.tags.includes(tag)))
    );
  }
}
