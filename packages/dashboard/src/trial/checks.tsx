import type { TrialView } from '@evalfarm/results/views';
import { escapeControls } from '@evalfarm/shared/display';
import { isOverridden } from '@evalfarm/shared/override-display';
import { checkRemarks, hasLog } from '@evalfarm/shared/trial-display';
import type { ReactNode } from 'react';
import { Badge } from '../components/indicators.tsx';
import { Section } from '../components/layout.tsx';
import { Pager, usePage } from '../components/pager.tsx';
import { TextBlock } from '../components/text-block.tsx';

const PAGE_SIZE = 30;

export function Checks({ trial }: { trial: TrialView }): ReactNode {
  const { checks, checkLogs } = trial;
  const failedFirst = [...checks.entries()].sort(([, a], [, b]) => Number(a.score === 1) - Number(b.score === 1));
  const page = usePage(failedFirst, PAGE_SIZE, 'checks');
  const remarksOn = checkRemarks(checks);
  return (
    <Section title="Checks">
      <ul className="checks">
        {page.items.map(([position, check]) => (
          <li key={position}>
            <Badge>{check.score === 1 ? 'passed' : 'failed'}</Badge> {escapeControls(check.name)}{' '}
            {isOverridden(trial, check.name) && (
              <>
                <Badge>overridden</Badge>{' '}
              </>
            )}
            <small>{remarksOn(check)}</small>
            <TextBlock title="Reason" text={check.reason} isCollapsed={check.score === 1} />
            {!hasLog(check, checkLogs) && <TextBlock title="The output that it read" text={check.output} />}
          </li>
        ))}
      </ul>
      <Pager list={page} noun="check" param="checks" />
    </Section>
  );
}
