import type { ReactNode } from 'react';
import { Loaded } from '../components/layout.tsx';
import { trialPath } from '../urls.ts';
import { Revision, useView } from '../use-view.ts';

/** A worker sends a trace once a second, and a turn should show within two. */
const POLL_MS = 500;

/** Has the views inside it fetched again whenever the trial changes. Even a finished one does, when it is retried. */
export function LiveTrial({ id, children }: { id: string; children: ReactNode }): ReactNode {
  return (
    <Loaded view={useView<string>(trialPath(id, '/revision'), true, POLL_MS)}>
      {(revision) => <Revision value={revision}>{children}</Revision>}
    </Loaded>
  );
}
