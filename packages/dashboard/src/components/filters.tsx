import type { FailingCheck, RunView } from '@evalfarm/results/views';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { formatCount, shortName } from '../format.ts';
import { runPath, useQuery } from '../urls.ts';
import { useView } from '../use-view.ts';

interface QuerySelectProps {
  label: string;
  /** The query parameter that holds the selected value. */
  param: string;
  /** Each option's value and label. */
  options: [string, string][];
  /** The label of the option that clears the parameter. */
  emptyLabel?: string;
  /** Other query parameters to clear when this one changes. */
  clears?: string[];
}

const OUTCOMES = ['failed', 'error', 'passed', 'pending', 'cancelled', 'flagged'];
const FILTERS = ['search', 'suite', 'tag', 'target', 'outcome', 'check'];

export function selectOptions(values: string[]): [string, string][] {
  return values.map((value) => [value, shortName(value)]);
}

export function QuerySelect({ label, param, options, emptyLabel = 'Any', clears = [] }: QuerySelectProps): ReactNode {
  const [query, change] = useQuery();
  const chosen = query[param] ?? '';
  const all = [
    ['', emptyLabel],
    ...options,
    ...(chosen && !options.some(([value]) => value === chosen) ? selectOptions([chosen]) : []),
  ];
  const cleared = Object.fromEntries(clears.map((other) => [other, null]));
  return (
    <label>
      <span>{label}</span>
      <select
        aria-label={label}
        value={chosen}
        onChange={({ target }) => change({ ...cleared, [param]: target.value })}
      >
        {all.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Search({ label }: { label: string }): ReactNode {
  const [{ search = '' }, change] = useQuery();
  const input = useRef<HTMLInputElement>(null);
  // The URL lags behind typing. Copy it into the input only when the input has no focus, or it would undo keystrokes.
  useEffect(() => {
    if (input.current && document.activeElement !== input.current) input.current.value = search;
  }, [search]);
  return (
    <label>
      <span>{label}</span>
      <input
        ref={input}
        type="search"
        defaultValue={search}
        onChange={({ target }) => change({ search: target.value }, true)}
      />
    </label>
  );
}

function FailingChecks({ run }: { run: string }): ReactNode {
  const [{ suite, tag, target, test }] = useQuery();
  const { data = [] } = useView<FailingCheck[]>(runPath(run, '/failing-checks', { suite, tag, target, test }));
  const options = data.map(({ name, trials }): [string, string] => [name, `${name} (${formatCount(trials)})`]);
  return <QuerySelect label="Failing check" param="check" options={options} />;
}

/**
 * `isReady` means that the page's main view has loaded. The list of failing checks is fetched only then, because it
 * reads every failed trial and would delay that view.
 */
export function Filters({
  run,
  isReady,
  children,
}: {
  run: RunView;
  isReady: boolean;
  children?: ReactNode;
}): ReactNode {
  const [query, change] = useQuery();
  const [wasReady, setWasReady] = useState(false);
  if (isReady && !wasReady) setWasReady(true);
  return (
    <search className="filters">
      <Search label="Test" />
      {run.suites.length > 1 && <QuerySelect label="Suite" param="suite" options={selectOptions(run.suites)} />}
      {run.tags.length > 0 && <QuerySelect label="Tag" param="tag" options={selectOptions(run.tags)} />}
      <QuerySelect label="Target" param="target" options={selectOptions(run.targets)} />
      <QuerySelect label="Outcome" param="outcome" options={selectOptions(OUTCOMES)} />
      {wasReady ? <FailingChecks run={run.id} /> : <QuerySelect label="Failing check" param="check" options={[]} />}
      {children}
      <button
        type="button"
        aria-disabled={!FILTERS.some((name) => query[name])}
        onClick={() => change(Object.fromEntries(FILTERS.map((name) => [name, null])))}
      >
        Clear
      </button>
    </search>
  );
}
