import type { Page, TestView, TrialListItem } from '@evalfarm/results/views';
import { oneLine } from '@evalfarm/shared/display';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { SetAside } from '../changes/set-aside.tsx';
import { QuerySelect, selectOptions } from '../components/filters.tsx';
import { Heatmap, type HeatmapRow } from '../components/heatmap.tsx';
import { Loaded, Section } from '../components/layout.tsx';
import { Pager } from '../components/pager.tsx';
import { TextBlock } from '../components/text-block.tsx';
import { TrialTable } from '../components/trial-table.tsx';
import { runPath, trialPath, useQuery } from '../urls.ts';
import { useView } from '../use-view.ts';
import { useRun } from './run.tsx';

function rowsOf({ cells, checks }: TestView): HeatmapRow[] {
  const checkRows = checks.items.map(
    ({ name, isGuard, reason, cells }): HeatmapRow => ({
      name: isGuard ? `${name} (guard)` : name,
      subtitle: reason && oneLine(reason, 120),
      cells,
      linkOf: (column) => `/${trialPath(cells[column]?.trial ?? '')}`,
    }),
  );
  return [{ name: 'The whole test', cells }, ...checkRows];
}

/** Starts from a failed trial, if there is one. */
function PairLink({ trials }: { trials: TrialListItem[] }): ReactNode {
  const first = trials.find(({ outcome }) => outcome === 'failed') ?? trials[0];
  return first && <Link to={`/${trialPath(first.trial, '/beside')}`}>Read two side by side</Link>;
}

export function Test(): ReactNode {
  const run = useRun();
  const [{ test, target, page, checks }] = useQuery();
  const view = useView<TestView>(runPath(run.id, '/test', { test, target, page: checks }));
  const trials = useView<Page<TrialListItem>>(runPath(run.id, '/trials', { test, target, page }));
  return (
    <Loaded view={view}>
      {(shown) => (
        <>
          <Section title={shown.name} hint={[`Suite ${shown.suite}`, ...shown.tags].join(' · ')}>
            <SetAside
              key={shown.name}
              run={run.id}
              test={shown.name}
              decision={run.setAside.find((one) => one.test === shown.name)}
            />
            {[...shown.prompts.entries()].map(([step, prompt]) => (
              <TextBlock
                key={step}
                title={shown.prompts.length > 1 ? `Prompt ${step + 1}` : 'Prompt'}
                text={prompt}
                kind="speech"
                isCollapsed={prompt.length > 600}
              />
            ))}
            <search className="filters">
              <QuerySelect label="Target" param="target" emptyLabel="All" options={selectOptions(run.targets)} />
            </search>
            <Heatmap label="Checks by targets" noun="Check" targets={shown.targets} rows={rowsOf(shown)} />
            <Pager list={shown.checks} noun="check" param="checks" />
          </Section>
          <Section title="Trials" hint={trials.data && <PairLink trials={trials.data.items} />}>
            <Loaded view={trials}>{(list) => <TrialTable trials={list} isOneTest />}</Loaded>
          </Section>
        </>
      )}
    </Loaded>
  );
}
