import { type ReactNode, useEffect } from 'react';
import { Link, useLocation } from 'react-router';
import { AddressError, type ViewState } from '../use-view.ts';

/** The browser tab's title. The parts go from the most specific to the least, as a narrow tab shows only the start. */
export function PageTitle({ parts }: { parts: (string | null | undefined)[] }): ReactNode {
  return <title>{[...parts, 'evalfarm'].filter(Boolean).join(' · ')}</title>;
}

/** Following a link may remove it from the page, which loses the keyboard focus. This moves it to the new content. */
export function useFocusRescue(isLoading = false): void {
  const { key } = useLocation();
  useEffect(() => {
    if (key && !isLoading && document.activeElement === document.body && history.state?.idx > 0)
      document.querySelector('main')?.focus({ preventScroll: true });
  }, [key, isLoading]);
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

function WayOut(): ReactNode {
  const { pathname, search } = useLocation();
  return search ? (
    <Link to={pathname}>Open this page without its settings</Link>
  ) : (
    <Link to="/">Go to the first page</Link>
  );
}

/**
 * Renders a view once it has loaded. After an error, as when the server restarts, the last data stays visible below the
 * message. While another address loads, the old content stays mounted, so that its controls keep the focus, and CSS
 * hides the rest.
 */
export function Loaded<View>({
  view,
  children,
}: {
  view: ViewState<View>;
  children(data: View): ReactNode;
}): ReactNode {
  const { data, error, isLoading, previous } = view;
  const mounted = data === undefined ? previous : data;
  useFocusRescue(isLoading);
  return (
    <div className={previous === undefined ? 'loaded' : 'loaded outdated'} aria-busy={isLoading}>
      {error && (
        <p role="alert" className="alert">
          {error.message}{' '}
          {data === undefined ? error instanceof AddressError && <WayOut /> : 'Below is what was loaded before.'}
        </p>
      )}
      {isLoading && <p className="loading">Loading…</p>}
      {mounted !== undefined && children(mounted)}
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

/** A list of names and values. Entries with no value are left out. */
export function DescriptionList({ items }: { items: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(items).map(
        ([name, value]) =>
          Boolean(value) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
