import type { FailureCause, Failures as FailuresView } from '@evalfarm/results/views';
import { escapeControls, oneLine } from '@evalfarm/shared/display';
import { causeTitle } from '@evalfarm/shared/finding-display';
import { shortList } from '@evalfarm/shared/text';
import type { ReactNode } from 'react';
import { Filters } from '../components/filters.tsx';
import { Badge } from '../components/indicators.tsx';
import { Empty, Loaded } from '../components/layout.tsx';
import { Pager, usePageNumber } from '../components/pager.tsx';
import { TrialLink } from '../components/trial-table.tsx';
import { formatCount, shortName } from '../format.ts';
import { runPath, useFilters } from '../urls.ts';
import { useView } from '../use-view.ts';
import { useRun } from './run.tsx';

const PAGE_SIZE = 20;
const SHOWN_TARGETS = 8;
const BADGES = { error: ['error', 'error'], ended: ['stopped', 'ending'], check: ['failed', 'check'] } as const;

function Cause({ cause, total }: { cause: FailureCause; total: number }): ReactNode {
  const { kind, trials, tests, targets, checks, moreChecks, examples } = cause;
  const counts = targets.map((one) => `${shortName(one.target)} (${formatCount(one.trials)})`);
  return (
    <article className="card cause">
      <div>
        <strong>{formatCount(trials, 'trial')}</strong> <small>of {formatCount(tests, 'test')}</small>
        <div className="lane dropped" aria-hidden="true">
          <span style={{ width: `${(100 * trials) / total}%` }} />
        </div>
      </div>
      <div>
        <h3>
          <Badge kind={BADGES[kind][0]}>{BADGES[kind][1]}</Badge> {causeTitle(cause)}
        </h3>
        <p className="hint">
          Targets: {shortList(counts, SHOWN_TARGETS)}
          {checks.length > 0 && ` · Checks: ${checks.map((name) => oneLine(name, 60)).join(', ')}`}
          {moreChecks > 0 && ` and ${formatCount(moreChecks)} more`}
        </p>
        <ul>
          {examples.map(({ trial, test, message }) => (
            <li key={trial}>
              <span>
                <TrialLink trial={trial} /> {escapeControls(test)}
              </span>
              <code>{oneLine(message, 240)}</code>
            </li>
          ))}
        </ul>
      </div>
    </article>
  );
}

export function Failures(): ReactNode {
  const run = useRun();
  const filters = useFilters();
  const page = usePageNumber();
  const view = useView<FailuresView>(
    runPath(run.id, '/failures', { ...filters, limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE }),
  );
  return (
    <section>
      <Filters run={run} isReady={view.data !== undefined} />
      <Loaded view={view}>
        {({ trials, totalCauses, causes }) =>
          trials === 0 ? (
            <Empty title="No matching trial failed or ended in an error." />
          ) : (
            <>
              <p className="hint">
                {formatCount(totalCauses, 'cause')} in {formatCount(trials, 'trial')} that failed or ended in an error.
                A trial may have several. N, PATH, ID and "…" stand for what differs between trials.
              </p>
              {causes.map((cause) => (
                <Cause key={`${cause.kind} ${cause.name} ${cause.pattern}`} cause={cause} total={trials} />
              ))}
              <Pager
                list={{
                  items: causes,
                  page,
                  pages: Math.max(page, Math.ceil(totalCauses / PAGE_SIZE)),
                  total: totalCauses,
                }}
                noun="cause"
              />
            </>
          )
        }
      </Loaded>
    </section>
  );
}
