import type { FileDiff, TrialView, WorkspaceDiff } from '@evalfarm/results/views';
import { escapeControls } from '@evalfarm/shared/display';
import type { ReactNode } from 'react';
import { Badge } from '../components/indicators.tsx';
import { Empty, Loaded, Section } from '../components/layout.tsx';
import { Pager } from '../components/pager.tsx';
import { formatCount } from '../format.ts';
import { trialPath, useQuery } from '../urls.ts';
import { useView } from '../use-view.ts';

const LINE_KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk', '\\': 'hunk' };
const COLLAPSE_OVER_LINES = 200;

function File({ file: { path, kind, lines, remark } }: { file: FileDiff }): ReactNode {
  return (
    <details className="card diff" open={lines.length <= COLLAPSE_OVER_LINES}>
      <summary>
        <code>{escapeControls(path)}</code> <Badge>{kind}</Badge>
      </summary>
      {lines.length > 0 && (
        <pre>
          {[...lines.entries()].map(([number, line]) => (
            <span key={number} className={LINE_KINDS[line.charAt(0)]}>
              {escapeControls(`${line}\n`)}
            </span>
          ))}
        </pre>
      )}
      {remark && <p className="hint">{remark}</p>}
    </details>
  );
}

export function Workspace({ trial, history }: Pick<TrialView, 'trial' | 'history'>): ReactNode {
  const attempt = history.findIndex(({ isShown }) => isShown) + 1;
  const [{ files: page }] = useQuery();
  return (
    <Section title="Changes to the workspace">
      <Loaded view={useView<WorkspaceDiff>(trialPath(trial, '/diff', { attempt, page }))}>
        {({ files, byProducts, hadSetup }) => (
          <>
            {files.total === 0 && <Empty title="The files are as the test gave them." />}
            {files.items.map((file) => (
              <File key={file.path} file={file} />
            ))}
            <Pager list={files} noun="file" param="files" />
            <p className="hint">
              {hadSetup && "What the test's own set-up or image put there shows as added too. "}
              {byProducts > 0 &&
                `Left out: ${formatCount(byProducts, 'file')} in folders such as .git, node_modules and __pycache__.`}
            </p>
          </>
        )}
      </Loaded>
    </Section>
  );
}
