import type { AuditView } from '@evalfarm/results/views';
import { formatScore } from '@evalfarm/shared/display';
import { shortList } from '@evalfarm/shared/text';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Empty, Loaded } from '../components/layout.tsx';
import { Pager } from '../components/pager.tsx';
import { Table } from '../components/table.tsx';
import { TextBlock } from '../components/text-block.tsx';
import { TrialLink } from '../components/trial-table.tsx';
import { formatCount, shortName } from '../format.ts';
import { runPath, testPageUrl, useQuery } from '../urls.ts';
import { useView } from '../use-view.ts';
import { useRun } from './run.tsx';

const TITLES: Record<string, string> = {
  'no-tool-calls': 'No tool calls',
  'agreed-output': 'Agreed outputs',
  'always-fails': 'Always fail',
  'never-fails': 'Never fail',
  'weaker-do-better': 'Weaker do better',
  'all-pass': 'All pass',
  'no-separation': 'No separation',
};

function FindingCard({ run, finding }: { run: string; finding: AuditView['findings']['items'][number] }): ReactNode {
  const { test, check, targets, trials, examples, output, reason } = finding;
  return (
    <article className="card">
      <h2>
        <Link to={testPageUrl(run, test)}>{test}</Link>: {check}
      </h2>
      <p className="hint downloads">
        {formatCount(trials, 'trial')} of {shortList(targets.map(shortName))}, such as
        {examples.map((trial) => (
          <TrialLink key={trial} trial={trial} />
        ))}
      </p>
      <TextBlock title="Reason" text={reason} />
      <TextBlock title="Output" text={output} />
    </article>
  );
}

function TestTable({ run, tests }: { run: string; tests: AuditView['tests']['items'] }): ReactNode {
  return (
    <Table
      label="Tests"
      rows={tests}
      keyOf={({ test }) => test}
      columns={[
        { title: 'Test', className: 'name', cell: ({ test }) => <Link to={testPageUrl(run, test)}>{test}</Link> },
        { title: 'Targets', className: 'number', cell: ({ targets }) => formatCount(targets) },
        { title: 'Stronger half', className: 'number', cell: ({ stronger }) => formatScore(stronger) },
        { title: 'Weaker half', className: 'number', cell: ({ weaker }) => formatScore(weaker) },
      ]}
    />
  );
}

export function Audit(): ReactNode {
  const { id, importedFrom } = useRun();
  const [query, change] = useQuery();
  return (
    <Loaded view={useView<AuditView>(runPath(id, '/audit', query))}>
      {({ kinds, kind, findings, tests }) =>
        kind === null ? (
          <Empty title="The audit found nothing.">
            It looks for rejected outputs that several targets agree on, checks that always fail or never do, and tests
            that do not help to rank the targets.{importedFrom && ' Imported results may have no checks to look at.'}
          </Empty>
        ) : (
          <section>
            <div className="filters">
              {kinds.map((one) => (
                <button
                  key={one.kind}
                  type="button"
                  aria-pressed={one.kind === kind}
                  disabled={one.count === 0}
                  onClick={() => change({ kind: one.kind })}
                >
                  {TITLES[one.kind]} ({formatCount(one.count)})
                </button>
              ))}
            </div>
            <p>
              {kinds.find((one) => one.kind === kind)?.question}
              {kind !== 'no-tool-calls' && findings.total > 0 && (
                <>
                  {' '}
                  After a fix, <code>evalfarm regrade</code> runs no agent again.
                </>
              )}
            </p>
            {findings.items.map((finding) => (
              <FindingCard
                key={JSON.stringify([finding.test, finding.check, finding.output, finding.targets[0]])}
                run={id}
                finding={finding}
              />
            ))}
            {tests.total > 0 && <TestTable run={id} tests={tests.items} />}
            <Pager list={tests.total > 0 ? tests : findings} noun="finding" />
          </section>
        )
      }
    </Loaded>
  );
}
