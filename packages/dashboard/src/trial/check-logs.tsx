import type { TrialView } from '@evalfarm/results/views';
import { checkLogTitle, logEntryTitle, revealWhitespace } from '@evalfarm/shared/trial-display';
import type { ReactNode } from 'react';
import { Section } from '../components/layout.tsx';
import { Pager, usePage } from '../components/pager.tsx';
import { TextBlock } from '../components/text-block.tsx';
import { formatCount } from '../format.ts';

const PAGE_SIZE = 5;

export function CheckLogs({ trial: { checkLogs, acts } }: { trial: TrialView }): ReactNode {
  const page = usePage(checkLogs, PAGE_SIZE, 'logs');
  if (checkLogs.length === 0) return null;
  return (
    <Section title="What the failed checks ran and read">
      {page.items.map((log) => (
        <article key={`${log.step} ${log.check}`} className="card">
          <h3>{checkLogTitle(log, acts)}</h3>
          {log.dropped > 0 && <p className="hint">Not shown: {formatCount(log.dropped, 'earlier text')}.</p>}
          {[...log.entries.entries()].map(([position, entry]) => (
            <TextBlock
              key={position}
              title={logEntryTitle(entry)}
              text={entry.kind === 'command' ? entry.text : revealWhitespace(entry.text)}
              kind={entry.kind === 'command' ? 'command' : undefined}
            />
          ))}
        </article>
      ))}
      <Pager list={page} noun="log" param="logs" />
    </Section>
  );
}
