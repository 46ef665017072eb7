import type { ReactNode } from 'react';
import {
  createHashRouter,
  Link,
  NavLink,
  Outlet,
  type RouteObject,
  RouterProvider,
  ScrollRestoration,
} from 'react-router';
import { Empty, PageTitle, useFocusRescue } from './components/layout.tsx';
import { ThemeSwitch } from './components/theme-switch.tsx';
import { Audit } from './pages/audit.tsx';
import { Compare } from './pages/compare.tsx';
import { Failures } from './pages/failures.tsx';
import { Overview } from './pages/overview.tsx';
import { Published, PublishedTrials } from './pages/published.tsx';
import { Run } from './pages/run.tsx';
import { Runs } from './pages/runs.tsx';
import { RunSearch, StoreSearch } from './pages/search.tsx';
import { Test } from './pages/test.tsx';
import { Tests } from './pages/tests.tsx';
import { Trends } from './pages/trends.tsx';
import { Trial } from './pages/trial.tsx';
import { TrialPair } from './pages/trial-pair.tsx';
import { Trials } from './pages/trials.tsx';
import { IS_PUBLISHED } from './use-view.ts';

const SERVER_ROUTES: RouteObject[] = [
  { index: true, Component: Runs },
  { path: 'trends', Component: Trends },
  { path: 'search', Component: StoreSearch },
  { path: 'trials/:trial/beside', Component: TrialPair },
  {
    path: 'runs/:run',
    Component: Run,
    children: [
      { index: true, Component: Overview },
      { path: 'tests', Component: Tests },
      { path: 'tests/checks', Component: Test },
      { path: 'trials', Component: Trials },
      { path: 'failures', Component: Failures },
      { path: 'search', Component: RunSearch },
      { path: 'audit', Component: Audit },
      { path: 'compare', Component: Compare },
    ],
  },
];

const PUBLISHED_ROUTES: RouteObject[] = [
  { index: true, Component: Published },
  { path: 'trials', Component: PublishedTrials },
];

function AppLayout(): ReactNode {
  useFocusRescue();
  return (
    <>
      <header className="top">
        <Link className="brand" to="/">
          evalfarm
        </Link>
        {!IS_PUBLISHED && (
          <nav className="tabs" aria-label="Main">
            <NavLink to="/" end>
              Runs
            </NavLink>
            <NavLink to="/trends">Trends</NavLink>
            <NavLink to="/search">Search</NavLink>
          </nav>
        )}
        <ThemeSwitch />
      </header>
      <main tabIndex={-1}>
        <Outlet />
      </main>
      <ScrollRestoration />
    </>
  );
}

function ErrorPage({ title }: { title: string }): ReactNode {
  return (
    <Empty title={title}>
      <PageTitle parts={[title]} />
      <Link to="/">Go to the first page</Link>
    </Empty>
  );
}

// Routes are in the URL's hash, so that they work in a file on disk, and behind a proxy under any path.
const router = createHashRouter([
  {
    Component: AppLayout,
    children: [
      {
        errorElement: <ErrorPage title="This page could not be drawn. The browser's console has the cause." />,
        children: [
          ...(IS_PUBLISHED ? PUBLISHED_ROUTES : SERVER_ROUTES),
          { path: 'trials/:trial', Component: Trial },
          { path: '*', element: <ErrorPage title="There is no such page." /> },
        ],
      },
    ],
  },
]);

export function App(): ReactNode {
  // Controls show what the address holds. In a transition, they would flick back to the old value first.
  return <RouterProvider router={router} useTransitions={false} />;
}
