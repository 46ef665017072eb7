import type { FailingCheck, RunView } from '@evalfarm/results/views';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useLocation, useNavigationType } from 'react-router';
import { formatCount, shortName } from '../format.ts';
import { FILTERS, runPath, useFilters, useQuery } from '../urls.ts';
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

/** One edit of the text is one step in the browser's history, however many keys it takes. */
export function Search({ label, param = 'search' }: { label: string; param?: string }): ReactNode {
  const [{ [param]: text = '' }, change] = useQuery();
  const { key } = useLocation();
  const isBackOrForward = useNavigationType() === 'POP';
  const input = useRef<HTMLInputElement>(null);
  const isEditing = useRef(false);
  // The URL lags behind typing, so copying it into the input during an edit would undo keystrokes.
  useEffect(() => {
    if (key && isBackOrForward) isEditing.current = false;
    if (input.current && !isEditing.current) input.current.value = text;
  }, [text, key, isBackOrForward]);
  return (
    <label>
      <span>{label}</span>
      <input
        ref={input}
        type="search"
        defaultValue={text}
        onChange={({ target }) => {
          change({ [param]: target.value }, isEditing.current);
          isEditing.current = true;
        }}
        onBlur={() => {
          isEditing.current = false;
        }}
      />
    </label>
  );
}

/** Shows a filter that only a link can set, and lets the user remove it. */
export function LinkedFilter({ label, param }: { label: string; param: string }): ReactNode {
  return useQuery()[0][param] && <QuerySelect label={label} param={param} options={[]} />;
}

/** Each count is the number of trials that choosing the check would leave, under all the other filters. */
function FailingChecks({ run }: { run: string }): ReactNode {
  const { data = [] } = useView<FailingCheck[]>(runPath(run, '/failing-checks', { ...useFilters(), check: null }));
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
      <LinkedFilter label="Only the test" param="test" />
      {(run.suites.length > 1 || query.suite) && (
        <QuerySelect label="Suite" param="suite" options={selectOptions(run.suites)} />
      )}
      {(run.tags.length > 0 || query.tag) && <QuerySelect label="Tag" param="tag" options={selectOptions(run.tags)} />}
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
