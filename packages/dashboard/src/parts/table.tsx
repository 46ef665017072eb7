import type { ReactNode } from 'react';

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  /** Classes in parts.css: `number`, `name`, `prose`, `stacked`, `wide`, and `minor`, which a phone leaves out. */
  kind?: string;
}

interface Props<Row> {
  label: string;
  rows: Row[];
  /** A false entry is a column that has nothing to say. */
  columns: (Column<Row> | false)[];
  keyOf(row: Row): string;
}

/** A wide table scrolls by itself, by keyboard too. */
export function Scroller({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls by keyboard only what can take the focus.
    <figure className="scroller" aria-label={label} tabIndex={0}>
      {children}
    </figure>
  );
}

export function Table<Row>({ label, rows, columns, keyOf }: Props<Row>): ReactNode {
  const shown = columns.filter((column) => column !== false);
  return (
    <Scroller label={label}>
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map(({ title, kind }) => (
              <th key={title} scope="col" className={kind}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {shown.map(({ title, kind, cell }) => (
                <td key={title} className={kind}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}
