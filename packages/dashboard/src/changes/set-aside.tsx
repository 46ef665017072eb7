import type { Decision } from '@evalfarm/results/views';
import { shellQuote } from '@evalfarm/shared/text';
import type { ReactNode } from 'react';
import { runPath } from '../urls.ts';
import { ChangeForm, DecisionFields, IfAllowed } from './change-form.tsx';
import { DecisionText } from './decision.tsx';

export function SetAsideNotice({ decision }: { decision: Decision }): ReactNode {
  return (
    <p className="alert">
      <strong>This test is set aside.</strong> Its trials are in no score. <DecisionText decision={decision} />
    </p>
  );
}

export function SetAside({ run, test, decision }: { run: string; test: string; decision?: Decision }): ReactNode {
  const command = `evalfarm set-aside ${shellQuote(test)} --run ${run}`;
  if (decision)
    return (
      <>
        <SetAsideNotice decision={decision} />
        <IfAllowed needs="takesOverrides" instead={{ text: 'To count it again:', command: `${command} --undo` }}>
          <ChangeForm
            action="Count it again"
            changeOf={() => ({ method: 'DELETE', path: runPath(run, '/set-aside', { test }) })}
          />
        </IfAllowed>
      </>
    );
  return (
    <IfAllowed needs="takesOverrides" instead={{ text: 'To set it aside:', command: `${command} --reason '…'` }}>
      <details className="change-opener">
        <summary>Set this test aside</summary>
        <ChangeForm
          action="Set aside"
          changeOf={({ reason, by }) => ({
            method: 'PUT',
            path: runPath(run, '/set-aside'),
            body: { test, reason, by },
          })}
        >
          <p className="hint whole">
            It leaves this run's scores, for every target. Its trials stay, and you can undo it.
          </p>
          <DecisionFields />
        </ChangeForm>
      </details>
    </IfAllowed>
  );
}
