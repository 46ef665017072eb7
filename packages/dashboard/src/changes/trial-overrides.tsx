import type { TrialView } from '@evalfarm/results/views';
import { escapeControls, oneLine } from '@evalfarm/shared/display';
import { describeOverride } from '@evalfarm/shared/override-display';
import { type ReactNode, useState } from 'react';
import { Section } from '../components/layout.tsx';
import { TextBlock } from '../components/text-block.tsx';
import { trialPath } from '../urls.ts';
import { ChangeForm, DecisionFields, IfAllowed } from './change-form.tsx';
import { DecisionText } from './decision.tsx';

function OverrideForm({ trial: { trial, checks, passed, regrades } }: { trial: TrialView }): ReactNode {
  const [verdict, setVerdict] = useState(passed ? '0' : '1');
  return (
    <ChangeForm
      action="Override"
      changeOf={({ position, score = verdict, reason, by }) => ({
        method: 'PUT',
        path: trialPath(trial, '/override'),
        body: { check: checks[Number(position)]?.name, score: Number(score), reason, by },
      })}
    >
      {regrades.length > 0 && (
        <p className="hint whole">
          This work was graded again, as trial {regrades.at(-1)}. Trends and the leaderboard use the latest regrade, so
          they will ignore an override here.
        </p>
      )}
      <label>
        Verdict of
        <select name="position">
          <option value={-1}>The whole trial</option>
          {[...checks.entries()].map(([position, { name, score }]) => (
            <option key={position} value={position}>
              {score === 1 ? '✓' : '✗'} {oneLine(name, 80)}
            </option>
          ))}
        </select>
      </label>
      <label>
        New verdict
        <select value={verdict} onChange={(event) => setVerdict(event.target.value)}>
          <option value="1">Pass</option>
          <option value="0">Fail</option>
          <option value="">A score</option>
        </select>
      </label>
      {verdict === '' && (
        <label>
          Score, from 0 to 1
          <input name="score" type="number" min={0} max={1} step="any" required />
        </label>
      )}
      <DecisionFields />
    </ChangeForm>
  );
}

export function TrialOverrides({ trial }: { trial: TrialView }): ReactNode {
  const { trial: id, overrides = [], score, history } = trial;
  // A published page has no history, and shows the attempt that counts.
  if (score === null || history.some(({ isShown, counts }) => isShown && !counts)) return null;
  const undo = (action: string, check?: string): ReactNode => (
    <IfAllowed needs="takesOverrides">
      <ChangeForm
        action={action}
        changeOf={() => ({ method: 'DELETE', path: trialPath(id, '/override', { check }) })}
      />
    </IfAllowed>
  );
  const instead =
    overrides.length > 0
      ? { text: 'To undo them:', command: `evalfarm override ${id} --undo` }
      : {
          text: 'To override a verdict:',
          command: `evalfarm override ${id} --${trial.passed ? 'fail' : 'pass'} --reason '…'`,
        };
  const controls = (
    <IfAllowed needs="takesOverrides" instead={instead}>
      <details className="change-opener">
        <summary>Override a verdict</summary>
        <OverrideForm key={String(trial.passed)} trial={trial} />
      </details>
    </IfAllowed>
  );
  if (overrides.length === 0) return controls;
  return (
    <Section title="Overrides">
      <ul className="checks decisions">
        {overrides.map((override) => (
          <li key={JSON.stringify(override.check)}>
            <div>
              <strong className="subject sentence">{escapeControls(describeOverride(override))}</strong>
              <DecisionText decision={override} />
              <TextBlock title="The check's own reason" text={override.original.reason} isCollapsed />
            </div>
            {override.check === null ? undo(overrides.length > 1 ? 'Undo all' : 'Undo') : undo('Undo', override.check)}
          </li>
        ))}
      </ul>
      {controls}
    </Section>
  );
}
