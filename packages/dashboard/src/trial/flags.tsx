import type { TrialView } from '@evalfarm/results/views';
import { escapeControls } from '@evalfarm/shared/display';
import type { ReactNode } from 'react';
import { Section } from '../components/layout.tsx';

export function Flags({ flags }: Pick<TrialView, 'flags'>): ReactNode {
  return (
    <Section title="Integrity flags">
      {[...flags.entries()].map(([position, { kind, message }]) => (
        <p key={position} className="alert">
          <strong>{escapeControls(kind)}</strong> {escapeControls(message)}
        </p>
      ))}
      <p className="hint">
        A flag is a sign that the agent cheated, found by a fixed rule. It does not change the score.
      </p>
    </Section>
  );
}
