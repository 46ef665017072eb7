import type { TrialView } from '@evalfarm/results/views';
import type { ReactNode } from 'react';
import { NextStep } from '../components/next-step.tsx';
import { trialPath } from '../urls.ts';
import { useCommandSource } from '../use-view.ts';
import { ChangeForm, IfAllowed } from './change-form.tsx';

const CANCEL = {
  route: 'cancel',
  command: 'cancel --trial',
  title: 'Cancel this trial',
  text: 'To cancel it:',
  action: 'Cancel it',
  effect: 'The rest of its run goes on. What it has done so far is kept.',
};
const RERUN = {
  route: 'rerun',
  command: 'rerun',
  title: 'Run this trial again',
  text: 'To run it again:',
  action: 'Run it again',
  effect: 'It is paid for again. The new result replaces this one, which stays among its attempts.',
};

/** Cancelling or rerunning a trial, and opening its container. Only a scheduler can do the first two. */
export function TrialActions({ trial: { trial, status, hasWorkspace, history } }: { trial: TrialView }): ReactNode {
  const { route, command, title, text, action, effect } = status === 'pending' ? CANCEL : RERUN;
  const patienceMs = useCommandSource()?.patienceMs;
  const uncounted = history.findIndex(({ isShown, counts }) => isShown && !counts);
  const shell = `evalfarm shell ${trial}${uncounted < 0 ? '' : ` --attempt ${uncounted + 1}`}`;
  return (
    <>
      {hasWorkspace && (
        <NextStep step={{ text: 'To open its workspace in a container:', command: shell }} className="hint" />
      )}
      {/* An imported trial has no attempts, and no test to run. */}
      {(history.length > 0 || status === 'pending' || status === 'cancelled') && (
        <IfAllowed needs="isScheduler" instead={{ text, command: `evalfarm ${command} ${trial}` }}>
          <details key={route} className="change-opener">
            <summary>{title}</summary>
            <ChangeForm
              action={action}
              changeOf={() => ({ method: 'POST', path: trialPath(trial, `/${route}`), body: { patienceMs } })}
            >
              <p className="hint whole">{effect}</p>
            </ChangeForm>
          </details>
        </IfAllowed>
      )}
    </>
  );
}
