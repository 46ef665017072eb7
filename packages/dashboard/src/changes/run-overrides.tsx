import type { OverridesView } from '@evalfarm/results/views';
import { escapeControls, formatScore, targetName } from '@evalfarm/shared/display';
import { describeOverride } from '@evalfarm/shared/override-display';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Loaded, Section } from '../components/layout.tsx';
import { Pager } from '../components/pager.tsx';
import { shortName } from '../format.ts';
import { runPath, testPageUrl, trialPath, useQuery } from '../urls.ts';
import { useView } from '../use-view.ts';
import { DecisionText } from './decision.tsx';

export function RunOverrides({ run }: { run: string }): ReactNode {
  const [{ overrides: page }] = useQuery();
  return (
    <Loaded view={useView<OverridesView>(runPath(run, '/overrides', { page }))}>
      {(list) => (
        <Section title="Overrides" hint="Open a trial or a test to undo one.">
          <ul className="checks decisions">
            {list.items.map((item) =>
              'trial' in item ? (
                <li key={item.trial}>
                  <div>
                    <strong className="subject">
                      <Link to={`/${trialPath(item.trial)}`}>
                        {item.test}, by {shortName(targetName(item))}
                      </Link>
                      : {formatScore(item.originalScore)} → {formatScore(item.score)}
                    </strong>
                    {item.overrides.map((override) => (
                      <div key={JSON.stringify(override.check)}>
                        {escapeControls(describeOverride(override))} — <DecisionText decision={override} />
                      </div>
                    ))}
                  </div>
                </li>
              ) : (
                <li key={`test ${item.test}`}>
                  <div>
                    <strong className="subject">
                      <Link to={testPageUrl(run, item.test)}>{item.test}</Link> is set aside
                    </strong>
                    <DecisionText decision={item} />
                  </div>
                </li>
              ),
            )}
          </ul>
          <Pager list={list} noun="override" param="overrides" />
        </Section>
      )}
    </Loaded>
  );
}
