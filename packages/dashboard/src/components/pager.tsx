import type { Page } from '@evalfarm/results/views';
import type { ReactNode } from 'react';
import { formatCount } from '../format.ts';
import { useQuery } from '../urls.ts';

interface Props {
  list: Page<unknown>;
  noun: string;
  /** The query parameter that holds the page number, for a page with several lists. */
  param?: string;
}

export function Pager({ list: { page, pages, total }, noun, param = 'page' }: Props): ReactNode {
  const [query, change] = useQuery();
  if (pages === 1) return null;
  const canGoTo = (to: number): boolean => to !== page && to >= 1 && to <= pages;
  const button = (text: string, to: number): ReactNode => (
    <button
      type="button"
      // Not `disabled`, which would make the button lose the keyboard focus.
      aria-disabled={!canGoTo(to)}
      onClick={({ currentTarget }) => {
        if (!canGoTo(to)) return;
        change({ page: query.page, [param]: to > 1 ? to : null });
        const section = currentTarget.closest('section');
        section?.scrollIntoView();
        section?.querySelector('.scroller')?.scrollTo({ top: 0 });
      }}
    >
      {text}
    </button>
  );
  return (
    <div className="pager">
      {button('First', 1)}
      {button('Previous', page - 1)}
      <span>
        Page {formatCount(page)} of {formatCount(pages)}, {formatCount(total, noun)}
      </span>
      {button('Next', page + 1)}
      {button('Last', pages)}
    </div>
  );
}

/** The page number in the address, or 1 if it has no valid one. */
export function usePageNumber(param = 'page'): number {
  return Math.max(1, Math.floor(Number(useQuery()[0][param])) || 1);
}

/** Paginates in the browser, for a list that the server sent in full. */
export function usePage<Item>(all: Item[], size: number, param = 'page'): Page<Item> {
  const pages = Math.max(1, Math.ceil(all.length / size));
  const page = Math.min(pages, usePageNumber(param));
  return { items: all.slice((page - 1) * size, page * size), page, pages, total: all.length };
}
