import type { Decision } from '@evalfarm/results/views';
import { escapeControls } from '@evalfarm/shared/display';
import type { ReactNode } from 'react';
import { formatDate } from '../format.ts';

export function DecisionText({ decision: { reason, by, at } }: { decision: Decision }): ReactNode {
  return (
    <>
      <span className="decided">{escapeControls(reason)}</span>{' '}
      <small>{[by && escapeControls(by), at && formatDate(at)].filter(Boolean).join(', ')}</small>
    </>
  );
}
