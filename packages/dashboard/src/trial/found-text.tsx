import { escapeControls } from '@evalfarm/shared/display';
import { useEffect } from 'react';
import { useQuery } from '../urls.ts';

const HIGHLIGHT = 'found';

function rangesIn(scope: ParentNode, wanted: string): Range[] {
  const pattern = new RegExp(escapeControls(wanted).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi');
  return [...scope.querySelectorAll('.quote pre, .alert')].flatMap(({ childNodes }) =>
    [...childNodes]
      .filter((node) => node instanceof Text)
      .flatMap((node) =>
        [...node.data.matchAll(pattern)].map(({ index, 0: { length } }) => {
          const range = new Range();
          range.setStart(node, index);
          range.setEnd(node, index + length);
          return range;
        }),
      ),
  );
}

/** Scrolls to the `turn` of the address, and marks its `find` there. A text that the page has cut leaves only the turn. */
export function FoundText({ page }: { page: number }): null {
  const [{ turn, find }] = useQuery();
  // biome-ignore lint/correctness/useExhaustiveDependencies: another page of the conversation has other texts.
  useEffect(() => {
    const scope = turn ? document.querySelector(`[data-turn="${Number(turn)}"]`) : document;
    const ranges = scope && find ? rangesIn(scope, find) : [];
    for (const { startContainer } of ranges) startContainer.parentElement?.closest('details')?.setAttribute('open', '');
    const [first] = ranges;
    const block = first?.startContainer.parentElement;
    if (first && block) {
      // A long text scrolls inside its block.
      block.scrollTop += first.getBoundingClientRect().top - block.getBoundingClientRect().top - block.clientHeight / 2;
      block.scrollIntoView({ block: 'center' });
    } else if (scope instanceof Element) scope.scrollIntoView();
    if (first) CSS.highlights?.set(HIGHLIGHT, new Highlight(...ranges.slice(0, 1000)));
    return () => void CSS.highlights?.delete(HIGHLIGHT);
  }, [turn, find, page]);
  return null;
}
