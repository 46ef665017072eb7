import type { ReactNode } from 'react';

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

/** Lets a large table scroll on its own, also by keyboard. */
export function ScrollArea({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls by keyboard only what can take the focus.
    <figure className="scroller" aria-label={label} tabIndex={0}>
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
