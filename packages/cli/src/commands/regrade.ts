import { existsSync } from 'node:fs';
import {
  compare,
  demandWorkspaces,
  insertRegrade,
  loadSuites,
  NOP,
  NOT_AMONG_LOADED,
  type Plan,
  planBlobBytes,
  planRun,
  type Regrade,
  type Results,
  type Run,
  Store,
  StoreResults,
  samplesOf,
  scoresGained,
  selectTests,
} from '@evalfarm/scheduler';
import { oneLine, plural, UserError } from '@evalfarm/shared';
import { follow } from '../follow.ts';
import type { Permissions, Selection } from '../options.ts';
import { type Additions, printOutcome, type ReportOptions } from '../outcome.ts';
import { clientOf, patienceOf } from '../places.ts';
import { Sweep } from '../sweep.ts';
import { finishInTerminal } from '../terminal-sweep.ts';
import { renderRegrade } from '../view/comparison.ts';

interface Options extends ReportOptions, Selection, Permissions {
  suite?: string[];
}

export default async function regrade(id: string | undefined, options: Options): Promise<number> {
  if (options.server) {
    const client = clientOf(options.server);
    const old = await client.run(id);
    const made = await client.regrade(old.id, await testsNow(old, options), { patienceMs: patienceOf(options) });
    return follow(client, made.run, options, changes(client, old, made, options));
  }

  using store = Store.open(options.store);
  const results = new StoreResults(store);
  const old = await results.run(id);
  const plan = await testsNow(old, options);
  await using sweep = new Sweep(options);
  const scheduler = await sweep.claim(store, plan.blobs.bytes);
  const made = store.transaction(() => {
    store.putBlobs(plan.blobs);
    const inserted = insertRegrade(store, old, plan, [...plan.blobs.keys()]);
    scheduler.demandRoom(planBlobBytes(store, inserted.run.id));
    return inserted;
  });
  using _lock = store.locks.holdRun(made.run.id);
  await finishInTerminal(sweep, store, made.run);
  return await printOutcome(results, made.run.id, options, changes(results, old, made, options));
}

/** The run's tests, from the suites as they are now. */
async function testsNow(run: Run, options: Options): Promise<Plan> {
  demandWorkspaces(run);
  const { id, origin, tests } = run;
  const { names, cwd } = options.suite ? { names: options.suite, cwd: process.cwd() } : (origin.suites ?? {});
  if (!names) throw new UserError(`Run ${id} does not say where its suites are. Name them with --suite.`);
  const suites = await loadSuites(names, cwd && existsSync(cwd) ? cwd : process.cwd());
  const wanted = new Set(tests.map(({ name }) => name));
  const now = selectTests(suites.tests, options).filter(({ spec }) => wanted.has(spec.name));
  if (now.length === 0) throw new UserError(`None of the tests of run ${id} is in ${names.join(', ')}.`);
  return planRun({ ...suites, tests: now }, [NOP], { ...options, repeats: 1 });
}

function changes(results: Results, old: Run, made: Regrade, { test: globs, tag: tags }: Options): Additions {
  const { run, unfinished } = made;
  // What the user did not select needs no reason.
  const leftOut = made.leftOut.filter(({ reason }) => reason !== NOT_AMONG_LOADED || !(globs || tags));
  return {
    async more() {
      const [before, now] = [await samplesOf(results.trials(old.id)), await samplesOf(results.trials(run.id))];
      const comparison = compare(before, now);
      const lines = [
        renderRegrade(comparison, scoresGained(before, now)),
        ...leftOut.map(({ test, reason }) => `${oneLine(test)} is left out: ${reason}.`),
        ...(unfinished > 0 ? [`Left out, as pending or cancelled: ${plural(unfinished, 'trial')}.`] : []),
      ];
      return { fields: { changes: comparison.pairs, leftOut }, text: lines.join('\n') };
    },
  };
}
