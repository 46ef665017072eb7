import { createHash } from 'node:crypto';
import { realpathSync, statSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { BlobSet, groupBy, hashOf, MiB, UserError } from '@evalfarm/shared';
import type { LoadedTest } from './compile.ts';
import { findSuiteFiles } from './find.ts';
import { type Format, type ListedTest, TestCannotRun } from './formats/format.ts';
import { FORMATS } from './formats/index.ts';
import { assertTestCountAllowed } from './formats/syntax/entries.ts';
import { LoadNotes } from './load-notes.ts';
import { type NameAndTags, Selector, subsetOf, type TestFilter } from './selector.ts';

export interface SelectOptions extends TestFilter {
  /** The values of --env. */
  env?: Record<string, string>;
}

interface CompiledTest {
  test: LoadedTest;
  /** The blobs of this test alone. */
  blobs: BlobSet;
}

/** Tests that were chosen by their names and tags, and whose files have not been read. */
export interface SelectedTests {
  from: { names: string[]; cwd: string };
  count: number;
  tags: Set<string>;
  /**
   * Holds one test's files at a time, and is called once. Throws when it comes to a test that is invalid, unless that
   * is a Harbor task: one of those is left out, and only leaving out every test is an error.
   */
  compile(): AsyncIterable<CompiledTest>;
  /** Complete once `compile` has ended. */
  notes: LoadNotes;
}

/** The selected tests of one file. Where they would take too much memory, the file is listed again to compile them. */
type Selection = { file: string; candidates?: NameAndTags[] } & (
  | { tests: ListedTest[] }
  | { namesHash: string; only?: Set<string> }
);

const MAX_KEPT = { tests: 20_000, bytes: 32 * MiB };
/** A batch's bundle may start once for each of its files, at a cost that grows with the square of this. */
const FILES_AT_ONCE = 250;
const TESTS_PER_TURN = 500;

/** Finds suites by name or path, and selects among their tests. */
export async function selectTests(suites: string[], cwd: string, options: SelectOptions = {}): Promise<SelectedTests> {
  const selector = new Selector(options);
  const listed = await listSelections(suites, cwd, options, selector);
  selector.finish();
  const { selections, count, tags } = selector.isSubset
    ? takeSubset(listed, options)
    : { ...selector.totals, selections: listed };
  const notes = new LoadNotes(options.env);
  return { from: { names: suites, cwd }, count, tags, notes, compile: () => compileEach(selections, selector, notes) };
}

async function listSelections(
  suites: string[],
  cwd: string,
  filter: TestFilter,
  selector: Selector,
): Promise<Selection[]> {
  const selections: Selection[] = [];
  const budget = { ...MAX_KEPT };
  for (const together of filter.areSuitesApart ? suites.map((suite) => [suite]) : [suites]) {
    const places = new Map<string, string>();
    for await (const { file, listing } of listingsOf(together, cwd)) {
      const [tests, names, listedBefore] = [[] as ListedTest[], createHash('sha256'), places.size];
      const candidates: NameAndTags[] | undefined = selector.isSubset ? [] : undefined;
      let count = 0;
      for await (const test of listing) {
        assertNameIsNew(test, places);
        assertTestCountAllowed(places.size, together.join(' with '));
        if (places.size % TESTS_PER_TURN === 0) await nextTurn();
        if (selector.offer(test)) {
          names.update(test.name);
          candidates?.push({ name: test.name, tags: test.tags });
          if (++count <= budget.tests) tests.push(test);
        }
        if (selector.hasSeenEnough()) break;
      }
      const bytes = (statSync(file).size * count) / (places.size - listedBefore);
      const fits = count <= budget.tests && bytes <= budget.bytes;
      if (count > 0) selections.push({ file, candidates, ...(fits ? { tests } : { namesHash: names.digest('hex') }) });
      if (fits) [budget.tests, budget.bytes] = [budget.tests - count, budget.bytes - bytes];
      if (selector.hasSeenEnough()) return selections;
    }
  }
  return selections;
}

/** Narrows the selections to the first tests, or to a sample. */
function takeSubset(
  all: Selection[],
  filter: TestFilter,
): { selections: Selection[]; count: number; tags: Set<string> } {
  const taken = subsetOf(
    all.flatMap(({ candidates = [] }) => candidates),
    filter,
  );
  const selections = all.flatMap((selection): Selection[] => {
    const { file, candidates = [] } = selection;
    const only = new Set(candidates.flatMap((one) => (taken.has(one) ? one.name : [])));
    if (only.size === 0) return [];
    if ('tests' in selection) return [{ file, tests: selection.tests.filter(({ name }) => only.has(name)) }];
    return [{ file, only, namesHash: hashOf([...only].join('')) }];
  });
  return { selections, count: taken.size, tags: new Set([...taken].flatMap(({ tags }) => tags)) };
}

/** Compiles every test, which checks it, and keeps only what `describe` makes of it. */
export async function describeTests<Description>(
  selected: SelectedTests,
  describe: (test: LoadedTest) => Description,
): Promise<Description[]> {
  const descriptions: Description[] = [];
  for await (const { test } of selected.compile()) descriptions.push(describe(test));
  return descriptions;
}

async function* compileEach(
  selections: Selection[],
  selector: Selector,
  notes: LoadNotes,
): AsyncIterable<CompiledTest> {
  let count = 0;
  for (const selection of selections) {
    for await (const listed of 'tests' in selection ? selection.tests : listAgain(selection, selector)) {
      // Compiling a test without files waits for nothing, and would keep the program's timers and sockets waiting.
      if (++count % TESTS_PER_TURN === 0) await nextTurn();
      const blobs = new BlobSet();
      const test = await listed.compile(blobs, notes.variables).catch((error) => {
        if (!(error instanceof TestCannotRun)) throw error;
        notes.cannotRun.push({ suite: listed.suite, test: listed.name, reason: error.message });
      });
      if (!test) continue;
      notes.add(test);
      yield { test, blobs };
    }
  }
  notes.assertSomeCanRun(count);
}

async function* listAgain(
  { file, namesHash, only }: Extract<Selection, { namesHash: string }>,
  selector: Selector,
): AsyncIterable<ListedTest> {
  const names = createHash('sha256');
  let count = 0;
  for await (const test of formatOf(file).list(file)) {
    if (!(only ? only.has(test.name) : selector.selects(test))) continue;
    names.update(test.name);
    yield test;
    if (++count === only?.size) break;
  }
  if (names.digest('hex') !== namesHash) throw new UserError(`${file} changed while it was read. Try again.`);
}

/** Each file of the suites once, in order. */
async function* listingsOf(
  suites: string[],
  cwd: string,
): AsyncIterable<{ file: string; listing: AsyncIterable<ListedTest> }> {
  const found = suites.flatMap((suite) => findSuiteFiles(suite, cwd));
  const files = [...new Map(found.map((file) => [realpathSync.native(file), file])).values()];
  const batchAt = (start: number): string[] => files.slice(start, start + FILES_AT_ONCE);
  let next = prepare(batchAt(0));
  for (let start = 0; start < files.length; start += FILES_AT_ONCE) {
    const listers = await next;
    // The bundler has its own process, which works on the next batch meanwhile. A failure is thrown in its turn.
    next = prepare(batchAt(start + FILES_AT_ONCE));
    next.catch(() => {});
    for (const file of batchAt(start))
      yield { file, listing: listers.get(formatOf(file))?.(file) ?? formatOf(file).list(file) };
  }
}

async function prepare(files: string[]): Promise<Map<Format, Format['list'] | undefined>> {
  const listers = new Map<Format, Format['list'] | undefined>();
  for (const [format, own] of groupBy(files, (file) => [formatOf(file)]))
    listers.set(format, await format.prepare?.(own));
  return listers;
}

function formatOf(file: string): Format {
  const format = FORMATS.find((candidate) => candidate.file.test(file));
  if (format) return format;
  throw new UserError(
    `${file} is not a kind of suite that evalfarm reads. Known: .ts, .yaml, .json, .jsonl, .csv, .tsv, .parquet, and a Harbor task's folder.`,
  );
}

function assertNameIsNew({ name, place }: ListedTest, places: Map<string, string>): void {
  const other = places.get(name);
  if (other) throw new UserError(`Two tests are named "${name}". Rename one:\n  ${other}\n  ${place}`);
  places.set(name, place);
}
