import type { LeaderboardView } from '@evalfarm/results/views';
import { targetName } from '@evalfarm/shared/display';
import { shortList } from '@evalfarm/shared/text';
import type { ReactNode } from 'react';
import { formatCount, shortName } from '../format.ts';
import { Badge } from './indicators.tsx';
import { Section } from './layout.tsx';
import { Table } from './table.tsx';

type View = NonNullable<LeaderboardView['race']>;
type Contender = View['targets'][number];

const nameOf = (target: Pick<Contender, 'agent' | 'model'>): string => shortName(targetName(target));

/** Each target's bar grows while it races, so the bars together show the race narrowing. */
export function Race({ race: { headline, targets, totalBlocks } }: { race: View }): ReactNode {
  const isOut = ({ standing }: Contender): number => Number(standing === 'dropped');
  return (
    <Section title="Race" hint={headline}>
      <Table<Contender>
        label="Race"
        rows={targets.toSorted((a, b) => isOut(a) - isOut(b) || b.blocks - a.blocks)}
        keyOf={targetName}
        columns={[
          { title: 'Target', className: 'name', cell: nameOf },
          { title: 'Standing', cell: ({ standing }) => <Badge>{standing}</Badge> },
          {
            title: `Blocks raced, of ${formatCount(totalBlocks)}`,
            cell: (target) => (
              <div className="beside">
                <div className={`lane ${target.standing}`} aria-hidden="true">
                  <span style={{ width: `${(100 * target.blocks) / totalBlocks}%` }} />
                </div>
                <small>{formatCount(target.blocks)}</small>
              </div>
            ),
          },
          {
            title: 'Evidence against it',
            cell: ({ beatenBy, evidence }) =>
              beatenBy.length > 0
                ? `beaten by ${shortList(beatenBy.map(nameOf))}`
                : `${Math.floor(100 * evidence)}% of the way to a drop`,
          },
        ]}
      />
    </Section>
  );
}
