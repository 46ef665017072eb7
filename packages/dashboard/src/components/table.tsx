import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { useLocation } from 'react-router';

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  /** CSS classes: `number`, `name`, `prose`, `stacked` and `wide`. The first `name` column names the row. */
  className?: string;
}

interface Props<Row> {
  label: string;
  rows: Row[];
  /** False entries are skipped, so a column can be written as `condition && column`. */
  columns: (Column<Row> | false)[];
  keyOf(row: Row): string;
}

/** How far each table was scrolled, by entry in the browser's history. The router restores only the page's own position. */
const positions = new Map<string, ScrollToOptions>();

function savePosition(key: string, { scrollTop, scrollLeft }: HTMLElement): void {
  positions.set(key, { top: scrollTop, left: scrollLeft });
}

/** Lets a large table scroll on its own, also by keyboard. */
export function ScrollArea({ label, children }: { label: string; children: ReactNode }): ReactNode {
  const area = useRef<HTMLElement>(null);
  const { key: entry, pathname } = useLocation();
  const key = `${entry} ${pathname} ${label}`;
  useLayoutEffect(() => {
    const element = area.current as HTMLElement;
    if (positions.has(key)) element.scrollTo(positions.get(key));
    else savePosition(key, element);
  }, [key]);
  return (
    <figure
      ref={area}
      className="scroller"
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls by keyboard only what can take the focus.
      tabIndex={0}
      onScroll={({ currentTarget }) => savePosition(key, currentTarget)}
    >
      {children}
    </figure>
  );
}

/** The headings and the rows' names stay in view as it scrolls. On a phone, each row is a block of labelled values. */
export function Table<Row>({ label, rows, columns, keyOf }: Props<Row>): ReactNode {
  const given = columns.filter((column) => column !== false);
  const naming = given.find(({ className }) => className?.split(' ').includes('name'));
  const shown = given.map((column) =>
    column === naming ? { ...column, className: `${column.className} row-name` } : column,
  );
  return (
    <ScrollArea label={label}>
      <table className="rows" aria-label={label}>
        <thead>
          <tr>
            {shown.map(({ title, className }) => (
              <th key={title} scope="col" className={className}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {shown.map(({ title, className, cell }) => (
                <td key={title} className={className} data-title={title}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </ScrollArea>
  );
}
