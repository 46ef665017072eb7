import type { SearchHit, SearchMatch, SearchResult } from '@evalfarm/results/views';
import { escapeControls } from '@evalfarm/shared/display';
import { matchTitle } from '@evalfarm/shared/finding-display';
import { CALLS_PER_PAGE } from '@evalfarm/shared/trial-display';
import { type ReactNode, useEffect, useState } from 'react';
import { Link, useLocation } from 'react-router';
import { Filters, QuerySelect, selectOptions } from '../components/filters.tsx';
import { Badge } from '../components/indicators.tsx';
import { Empty, Loaded, PageTitle } from '../components/layout.tsx';
import { TrialLink } from '../components/trial-table.tsx';
import { formatCount, shortName } from '../format.ts';
import { type Query, runPath, trialPath, useQuery, withQuery } from '../urls.ts';
import { Revision, useView } from '../use-view.ts';
import { useRun } from './run.tsx';

const PLACES = selectOptions(['conversation', 'commands', 'outputs', 'reasons']);
const OUTCOMES = selectOptions(['failed', 'error', 'passed', 'flagged']);
const HITS_AT_ONCE = 20;
const MIN_NOTED_UNINDEXED = 1000;
/** What is in no turn follows the last one, and a page past the end gives the last page. */
const LAST_PAGE = 9999;

function Match({ trial, match }: { trial: string; match: SearchMatch }): ReactNode {
  const { turn, snippet } = match;
  const page = turn === null ? LAST_PAGE : Math.ceil(turn / CALLS_PER_PAGE);
  return (
    <li>
      <Link to={`/${trialPath(trial, '', { page: page > 1 ? page : null, turn, find: snippet.text })}`}>
        {matchTitle(match)}
      </Link>
      <code>
        {escapeControls(snippet.before)}
        <mark>{escapeControls(snippet.text)}</mark>
        {escapeControls(snippet.after)}
      </code>
    </li>
  );
}

function Hit({ hit, namesRun }: { hit: SearchHit; namesRun: boolean }): ReactNode {
  const { trial, run, test, target, outcome, mark, matches, moreMatches } = hit;
  return (
    <article className="card hit">
      <h3>
        <TrialLink trial={trial} /> {escapeControls(test)}{' '}
        <small>
          {shortName(target)}
          {namesRun && (
            <>
              {' · '}
              <Link to={`/${runPath(run)}`}>run {run}</Link>
            </>
          )}
        </small>{' '}
        <Badge>{outcome}</Badge> {mark && <Badge>{mark}</Badge>}
      </h3>
      <ul>
        {[...matches.entries()].map(([position, match]) => (
          <Match key={position} trial={trial} match={match} />
        ))}
      </ul>
      {moreMatches > 0 && <small>And {formatCount(moreMatches)} more in this trial.</small>}
    </article>
  );
}

interface SliceProps {
  query: Query;
  after?: string;
  /** The totals of the slices above this one, and how many hits are wanted in all. */
  found: number;
  unindexed: number;
  wanted: number;
  onAnswer?(hasAnswer: boolean): void;
}

/** The server searches for a short time at once. Each slice draws the next, until there are enough hits or no trial is left. */
function Slice({ query, after, wanted, onAnswer, ...above }: SliceProps): ReactNode {
  const view = useView<SearchResult>(withQuery('search', { ...query, after, limit: wanted - above.found }));
  const [wantsMore, setWantsMore] = useState(false);
  useEffect(() => onAnswer?.(!view.isLoading), [onAnswer, view.isLoading]);
  if (!view.data && !view.error && after)
    return (
      <p className="loading" aria-busy="true">
        Searching on from trial {after}…
        {above.unindexed >= MIN_NOTED_UNINDEXED &&
          ' The index does not have these trials yet, so each is read in full.'}
      </p>
    );
  if (!view.data) return <Loaded view={view}>{() => null}</Loaded>;
  const { hits, next } = view.data;
  const totals = { found: above.found + hits.length, unindexed: above.unindexed + view.data.unindexed };
  const isFull = totals.found >= wanted;
  return (
    <>
      {hits.map((hit) => (
        <Hit key={hit.trial} hit={hit} namesRun={!query.run} />
      ))}
      {next === null ? (
        <End found={totals.found} />
      ) : isFull && !wantsMore ? (
        <div className="pager">
          <span>The first {formatCount(totals.found, 'trial')}</span>
          <button type="button" onClick={() => setWantsMore(true)}>
            More
          </button>
        </div>
      ) : (
        <Slice query={query} after={next} wanted={isFull ? totals.found + HITS_AT_ONCE : wanted} {...totals} />
      )}
    </>
  );
}

function End({ found }: { found: number }): ReactNode {
  if (found === 0) return <Empty title="No trial matches.">Every trial that the filters allow was searched.</Empty>;
  return <p className="pager">Found in {formatCount(found, 'trial')}.</p>;
}

function Hits({ query, onAnswer }: Pick<SliceProps, 'query' | 'onAnswer'>): ReactNode {
  // Pressing Search again, with the same text, searches anew.
  const { key } = useLocation();
  if (!String(query.text ?? '').trim())
    return (
      <Empty title="Search conversations, commands, outputs and reasons.">
        The text is found as you type it, in upper or lower case: <code>rm -rf</code>, <code>test_foo.py</code>,{' '}
        <code>ModuleNotFoundError</code>.
      </Empty>
    );
  // A live run's revision is kept from the slices, or the list would shift while it is read.
  return (
    <Revision value="">
      <Slice key={key} query={query} onAnswer={onAnswer} found={0} unindexed={0} wanted={HITS_AT_ONCE} />
    </Revision>
  );
}

function TextForm({ children }: { children?: ReactNode }): ReactNode {
  const [{ text = '' }, change] = useQuery();
  return (
    <form
      className="filters find"
      onSubmit={(event) => {
        event.preventDefault();
        change({ text: String(new FormData(event.currentTarget).get('text')) });
      }}
    >
      <label className="wanted">
        <span>Text</span>
        <input key={text} name="text" type="search" defaultValue={text} maxLength={1000} spellCheck={false} />
      </label>
      <QuerySelect label="In" param="in" emptyLabel="Everything" options={PLACES} />
      {children}
      <button type="submit">Search</button>
    </form>
  );
}

export function RunSearch(): ReactNode {
  const run = useRun();
  const [query] = useQuery();
  const [hasAnswer, setHasAnswer] = useState(false);
  return (
    <section>
      <TextForm />
      <Filters run={run} isReady={hasAnswer || !query.text} />
      <Hits query={{ ...query, run: run.id }} onAnswer={setHasAnswer} />
      <p className="hint">
        <Link to={withQuery('/search', { text: query.text, in: query.in })}>Search all runs</Link>
      </p>
    </section>
  );
}

export function StoreSearch(): ReactNode {
  const [query] = useQuery();
  return (
    <section>
      <PageTitle parts={[query.text, 'Search']} />
      <h1>Search all runs</h1>
      <TextForm>
        <QuerySelect label="Outcome" param="outcome" options={OUTCOMES} />
      </TextForm>
      <Hits query={{ ...query, allRuns: 'true' }} />
    </section>
  );
}
