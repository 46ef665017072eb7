import type { CommandSource, NextStep as Step } from '@evalfarm/results/views';
import { shellQuote, shortList } from '@evalfarm/shared/text';
import type { ReactNode } from 'react';
import { useCommandSource } from '../use-view.ts';

/** Only the browser knows the scheduler's address, which may be behind a proxy. */
function flagOf({ isScheduler, store }: CommandSource): string {
  if (isScheduler) return ` --server ${shellQuote((location.origin + location.pathname).replace(/\/$/, ''))}`;
  return store === null ? '' : ` --store ${shellQuote(store)}`;
}

export function NextStep({
  step: { text, command, tests = [] },
  className,
}: {
  step: Step;
  className: string;
}): ReactNode {
  const source = useCommandSource();
  if (!source) return null;
  return (
    <p className={className}>
      {text} {command ? <code>{command + flagOf(source)}</code> : shortList(tests, 5)}
    </p>
  );
}
