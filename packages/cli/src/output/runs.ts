import type { ListedRun, RunListing } from '@evalfarm/api';
import { formatLabels, formatSpend, oneLine, plural, shortList, targetName } from '@evalfarm/shared';
import { formatRunState } from '@evalfarm/shared/run-state';
import { tableWithHeader } from './text.ts';

const SHORT_COMMIT_CHARS = 7;

/** A column that is empty for every run is left out. */
const COLUMNS: Record<string, (run: ListedRun) => string> = {
  run: ({ run }) => run,
  name: ({ name }) => name ?? '',
  state: describeState,
  suites: ({ suites }) => shortList(suites, 2),
  targets: ({ targets }) => shortList(targets.map(targetName), 1),
  passed: ({ passed, total }) => `${passed}/${total}`,
  cost: (run) => (run.targets.some(({ model }) => model) ? formatSpend(run) : ''),
  by: ({ startedBy }) => startedBy ?? '',
  commit: ({ commits }) =>
    commits.map(({ commit, dirty }) => commit.slice(0, SHORT_COMMIT_CHARS) + (dirty ? '-dirty' : '')).join(', '),
  labels: ({ labels }) => formatLabels(labels).join(', '),
  command: ({ command }) => command ?? '',
};

function describeState(run: ListedRun): string {
  const { validation, importedFrom, regradeOf } = run;
  const state = formatRunState(run);
  const kind = validation ? 'validation' : importedFrom ? 'imported' : regradeOf && 'regrade';
  return kind ? (state === 'finished' ? kind : `${kind}, ${state}`) : state;
}

export function renderRuns({ runs, total }: RunListing): string {
  if (total === 0) return 'No run matches.';
  const columns = Object.entries(COLUMNS).filter(([, cell]) => runs.some(cell));
  const table = tableWithHeader(
    columns.map(([title]) => title),
    runs.map((run) => columns.map(([, cell]) => oneLine(cell(run), 100))),
  );
  return total > runs.length ? `${table}\n… and ${plural(total - runs.length, 'older run')}: add --all` : table;
}
