// The leaderboard across runs: every target's latest work on the tests of one run.
//
// A target gets each test from one sweep only. So no trial counts twice, however often it was regraded or reused.
import { setImmediate } from 'node:timers/promises';
import { groupBy, type OverrideMarks, UserError } from '@evalfarm/shared';
import { isInstance } from '@evalfarm/shared/patch';
import { type Ranking, rank, scoredTestsOf } from '../reports/ranking.ts';
import { allOrNothing } from '../reports/summary.ts';
import { type Tally, tally } from '../reports/tally.ts';
import { type Cell, cellsOf } from '../store/cells.ts';
import { type GradedTest, gradedTests, listSweeps, type Sweep } from '../store/lineage.ts';
import { type WorkDates, workDatesOf } from '../store/reused-work.ts';
import { type RunSearch, searchRuns } from '../store/run-names.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type TargetRun, targetRunsOf } from '../store/target-history.ts';
import { describeAgentChanges } from './changes.ts';
import { type Mark, marksOf, marksOfTarget, summarizeMarks } from './override-marks.ts';
import { type TargetName, targetId } from './target-scores.ts';
import { hasChanged } from './trend.ts';

export interface StandingsQuery extends RunSearch {
  /** Also count work on another definition of a test, or by an earlier form of the agent, where there is no other. */
  includeChanged?: boolean;
}

export interface Standing
  extends TargetName,
    OverrideMarks,
    Pick<Tally, 'score' | 'interval' | 'scoredTests' | 'passed' | 'failed' | 'errors' | 'workCostUsd'> {
  agentVersion: string | null;
  scripted: boolean;
  /** Null for a target with a score on too few of the tests. `tiedWith` has positions in `targets`. */
  shared: Ranking | null;
  /** The runs that the scores are from, newest first. */
  runs: string[];
  /** When the oldest and the newest of that work was done, in ISO 8601. */
  oldest: string | null;
  newest: string | null;
  /** How many tests it has a score on only as they were defined otherwise, and only from an earlier form of its agent. */
  changedTests: number;
  changedAgent: number;
  /** How many of its scores were imported without their test's definition, and so could not be checked. */
  unknownDefinitions: number;
}

export interface Standings {
  /** The run that gives the tests and their definitions. */
  run: string;
  tests: number;
  /** How many tests every ranked target has a score on. */
  sharedTests: number;
  /** For SWE-bench instances, a score is the share of trials that resolved the instance. */
  figure: 'score' | 'resolved';
  includesChanged: boolean;
  /** Best first. */
  targets: Standing[];
}

/** Ranks rest on the shared tests, so one target that ran only a few would leave nothing to rank the others on. */
const ENOUGH_TESTS = 0.8;

interface Work extends WorkDates {
  cell: Cell;
  run: string;
  startedAt: number;
  change: 'test' | 'agent' | undefined;
  isKnown: boolean;
  marks: Mark[];
}

interface Entrant {
  /** In its latest sweep with a score on any of the tests. */
  latest: TargetRun;
  /** By the test's position among the wanted ones. */
  work: Map<number, Work>;
}

export async function standings(store: Store, run: Run, query: StandingsQuery): Promise<Standings> {
  const sweeps = listSweeps(store).reverse();
  const own = sweeps.find(({ runs }) => runs.includes(run.id));
  if (!own) throw new UserError(`Run ${run.id} is a validation. Name a run of "evalfarm run".`);
  const wanted = new Map(gradedTests(store, own.runs).map((test, index) => [test.name, { test, index }]));
  const matching = new Set(searchRuns(store, query));
  const entrants = new Map<string, Entrant>();
  for (const sweep of sweeps.filter(({ runs }) => runs.some((id) => matching.has(id)))) {
    await setImmediate();
    addSweep(store, sweep, wanted, entrants);
  }
  const isSweBench = run.tests.every((test) => isInstance(run, test));
  const includesChanged = query.includeChanged ?? false;
  return {
    run: run.id,
    tests: wanted.size,
    figure: isSweBench ? 'resolved' : 'score',
    includesChanged,
    ...ranked([...entrants.values()], includesChanged, isSweBench ? allOrNothing : (cells) => cells),
  };
}

function addSweep(
  store: Store,
  sweep: Sweep,
  wanted: Map<string, { test: GradedTest; index: number }>,
  entrants: Map<string, Entrant>,
): void {
  const isComplete = (entrant: Entrant | undefined): boolean =>
    entrant?.work.size === wanted.size && [...entrant.work.values()].every(({ change }) => !change);
  const open = targetRunsOf(store, sweep).filter((one) => !isComplete(entrants.get(targetId(one))));
  const tests = open.length > 0 ? gradedTests(store, sweep.runs) : [];
  if (!tests.some(({ name }) => wanted.has(name))) return;
  const cellsByTarget = groupBy(sweepCells(store, tests), ({ target, scored }) => (scored > 0 ? [target] : []));
  const dates = new Map(sweep.runs.map((run) => [run, workDatesOf(store, run, sweep.createdAt)]));
  const marksByTest = groupBy(marksOf(store, sweep, tests), ({ test }) => [test]);
  for (const one of open) {
    for (const cell of cellsByTarget.get(one.position) ?? []) {
      const test = tests[cell.test] as GradedTest;
      const now = wanted.get(test.name);
      if (!now) continue;
      const entrant = entrants.get(targetId(one)) ?? { latest: one, work: new Map() };
      entrants.set(targetId(one), entrant);
      const change = hasChanged(test, now.test) ? 'test' : isOtherAgent(one, entrant.latest) ? 'agent' : undefined;
      const later = entrant.work.get(now.index);
      if (later && (change || !later.change)) continue;
      const isKnown = [test, now.test].every(({ definition }) => (definition ?? 'null') !== 'null');
      const when = dates.get(test.run)?.(test.position, one.position) as WorkDates;
      const marks = marksOfTarget(marksByTest.get(test.name) ?? [], one.position);
      entrant.work.set(now.index, { cell, run: test.run, startedAt: sweep.createdAt, ...when, change, isKnown, marks });
    }
  }
}

/** The cells of a sweep. Their `test` is a position in `tests`. */
function sweepCells(store: Store, tests: GradedTest[]): Cell[] {
  return [...groupBy(tests.entries(), ([, { run }]) => [run])].flatMap(([run, entries]) => {
    const indexes = new Map(entries.map(([index, { position }]) => [position, index]));
    return cellsOf(store, run).flatMap((cell) => {
      const test = indexes.get(cell.test);
      return test === undefined ? [] : test === cell.test ? cell : { ...cell, test };
    });
  });
}

function isOtherAgent(one: TargetRun, latest: TargetRun): boolean {
  return one.scripted !== latest.scripted || describeAgentChanges(one.identity, latest.identity).length > 0;
}

function ranked(
  entrants: Entrant[],
  includesChanged: boolean,
  asFigure: (cells: Cell[]) => Cell[],
): Pick<Standings, 'sharedTests' | 'targets'> {
  const rows = entrants.map((entrant, target) => {
    const counted = [...entrant.work].filter(([, { change }]) => includesChanged || !change);
    const cells = asFigure(counted.map(([test, { cell }]) => ({ ...cell, test, target })));
    return { target, cells, standing: standingOf(entrant, new Map(counted), cells) };
  });
  const most = Math.max(0, ...rows.map(({ cells }) => cells.length));
  const { sharedTests, rankings } = rank(
    rows.flatMap(({ target, cells }) => (cells.length >= ENOUGH_TESTS * most ? scoredTestsOf(target, cells) : [])),
  );
  const rankOf = ({ target }: { target: number }): number => rankings.get(target)?.rank ?? rows.length + 1;
  rows.sort((a, b) => rankOf(a) - rankOf(b) || (b.standing.score ?? -1) - (a.standing.score ?? -1));
  const positions = new Map(rows.map(({ target }, position) => [target, position]));
  const targets = rows.map(({ target, standing }) => {
    const ranking = rankings.get(target);
    const tiedWith = ranking?.tiedWith.map((other) => positions.get(other) as number).sort((a, b) => a - b) ?? [];
    return { ...standing, shared: ranking ? { ...ranking, tiedWith } : null };
  });
  return { sharedTests, targets };
}

function standingOf({ latest, work }: Entrant, counted: Map<number, Work>, cells: Cell[]): Omit<Standing, 'shared'> {
  const { score, interval, scoredTests, passed, failed, errors, workCostUsd } = tally(cells);
  const newestFirst = [...counted.values()].sort((a, b) => b.startedAt - a.startedAt);
  const dateOf = (end: keyof WorkDates, pick: (a: number, b: number) => number): string | null =>
    counted.size > 0 ? new Date(newestFirst.map((one) => one[end]).reduce((a, b) => pick(a, b))).toISOString() : null;
  const countChanged = (change: Work['change']): number =>
    [...work.values()].filter((one) => one.change === change).length;
  return {
    agent: latest.agent,
    agentVersion: latest.identity.agentVersion,
    model: latest.model,
    scripted: latest.scripted === 1,
    ...{ score, interval, scoredTests, passed, failed, errors, workCostUsd },
    runs: [...new Set(newestFirst.map(({ run }) => run))],
    oldest: dateOf('oldest', Math.min),
    newest: dateOf('newest', Math.max),
    changedTests: countChanged('test'),
    changedAgent: countChanged('agent'),
    unknownDefinitions: newestFirst.filter(({ isKnown }) => !isKnown).length,
    ...summarizeMarks(newestFirst.flatMap(({ marks }) => marks)),
  };
}
