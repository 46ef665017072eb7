import type { Grid } from '@evalfarm/results/views';
import type { ReactNode } from 'react';
import { Filters, QuerySelect } from '../components/filters.tsx';
import { Heatmap } from '../components/heatmap.tsx';
import { Empty, Loaded } from '../components/layout.tsx';
import { Pager } from '../components/pager.tsx';
import { runPath, testPageUrl, useFilters, useQuery } from '../urls.ts';
import { useView } from '../use-view.ts';
import { useRun } from './run.tsx';

export function Tests(): ReactNode {
  const run = useRun();
  const [{ sort, page }] = useQuery();
  const view = useView<Grid>(runPath(run.id, '/grid', { ...useFilters(), sort, page }));
  return (
    <section>
      <Filters run={run} isReady={view.data !== undefined}>
        <QuerySelect
          label="Order"
          param="sort"
          emptyLabel="As in the suite"
          options={[['score', 'Lowest score first']]}
        />
      </Filters>
      <Loaded view={view}>
        {({ targets, rows }) =>
          rows.total === 0 ? (
            <Empty title="No test matches.">A test is listed if one of its trials matches all the filters.</Empty>
          ) : (
            <>
              <Heatmap
                label="Tests by targets"
                noun="Test"
                targets={targets}
                rows={rows.items.map(({ test, suite, cells }) => ({
                  name: test,
                  to: testPageUrl(run.id, test),
                  subtitle: run.setAside.some((one) => one.test === test)
                    ? 'set aside'
                    : run.suites.length > 1
                      ? suite
                      : null,
                  cells,
                  linkOf: (column) => testPageUrl(run.id, test, targets[column]),
                }))}
              />
              <Pager list={rows} noun="test" />
            </>
          )
        }
      </Loaded>
    </section>
  );
}
