import type { ReactNode } from 'react';
import type { Loading } from '../data.ts';

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

/** What was loaded earlier stays in sight under an error, as when the server restarts. */
export function Loaded<View>({ view, children }: { view: Loading<View>; children(data: View): ReactNode }): ReactNode {
  const { data, error, isLoading } = view;
  return (
    <div className="loaded" aria-busy={isLoading && !error}>
      {error && (
        <p role="alert" className="alert">
          {error.message} {data !== undefined && 'Below is what was loaded before.'}
        </p>
      )}
      {data === undefined ? !error && <p className="loading">Loading…</p> : children(data)}
    </div>
  );
}

export function Section({
  title,
  hint,
  children,
}: {
  title: string;
  hint?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section>
      <h2>{title}</h2>
      {hint && <p className="hint">{hint}</p>}
      {children}
    </section>
  );
}
