import type { GridCell } from '@evalfarm/results/views';
import { formatScore } from '@evalfarm/shared/display';
import type { CSSProperties, KeyboardEvent, MouseEventHandler, ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { formatCount, shortName } from '../format.ts';
import { useQuery } from '../urls.ts';
import { ScrollArea } from './table.tsx';

export interface HeatmapRow {
  name: string;
  /** The link target of the row's name. */
  to?: string;
  subtitle?: string | null;
  cells: (GridCell | null)[];
  /** The link target of the row's cell in a column. */
  linkOf?(column: number): string | undefined;
}

interface Props {
  label: string;
  /** The heading of the first column, such as "Test". */
  noun: string;
  targets: string[];
  rows: HeatmapRow[];
}

/** With more targets than this, the column headings are rotated. */
const MAX_UNROTATED_TARGETS = 7;
const ARROW_KEY_MOVES: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** Moves the focus between cells with the arrow keys. Tab moves from row to row. */
function moveFocus(event: KeyboardEvent<HTMLTableElement>): void {
  const [down, right] = ARROW_KEY_MOVES[event.key] ?? [];
  const from = (event.target as HTMLElement).closest<HTMLTableCellElement>('td, th');
  if (down === undefined || right === undefined || !from || event.altKey) return;
  let [row, column] = [(from.parentElement as HTMLTableRowElement).rowIndex, from.cellIndex];
  for (let cell: HTMLElement | undefined = from; cell; ) {
    [row, column] = [row + down, column + right];
    cell = event.currentTarget.rows[row]?.cells[column];
    const link = cell?.querySelector('a');
    if (!link) continue;
    event.preventDefault();
    link.focus();
    return;
  }
}

/** A click anywhere in a cell follows its link. Thousands of plain anchors are far quicker to draw than `Link`s. */
function useFollowLink(): MouseEventHandler {
  const navigate = useNavigate();
  return (event) => {
    const link = (event.target as HTMLElement).closest('td')?.querySelector('a');
    if (!link || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    void navigate(link.hash.slice(1));
  };
}

function describe({ score, passed, scored, errors, pending, cancelled, isSetAside }: GridCell): string {
  if (isSetAside) return 'set aside';
  return (
    [
      scored > 0 && `${formatScore(score)}, ${passed} of ${scored} passed`,
      errors > 0 && formatCount(errors, 'error'),
      pending > 0 && `${pending} pending`,
      cancelled && `${cancelled} cancelled`,
    ]
      .filter(Boolean)
      .join(', ') || 'cancelled'
  );
}

function Cell({
  cell,
  title,
  to,
  isTabStop,
  isSpelledOut,
}: {
  cell: GridCell | null;
  title: string;
  to?: string;
  isTabStop: boolean;
  isSpelledOut: boolean;
}): ReactNode {
  if (!cell) return <td />;
  const { score, errors, pending, cancelled } = cell;
  const isUnfinished = pending > 0 || (score !== null && cancelled);
  const figure =
    (score === null ? '' : formatScore(score)) + (isUnfinished ? '…' : '') + (errors > 0 ? '!' : '') || '-';
  const text = isSpelledOut ? describe(cell) : figure;
  const description = `${title}: ${describe(cell)}`;
  return (
    <td className={score === null ? 'blank' : 'heat'} style={{ '--score': score } as CSSProperties} title={description}>
      {to ? (
        <a href={`#${to}`} aria-label={description} tabIndex={isTabStop ? 0 : -1}>
          {text}
        </a>
      ) : (
        <span>{text}</span>
      )}
    </td>
  );
}

export function Heatmap({ label, noun, targets, rows }: Props): ReactNode {
  const [{ cells: cellStyle, page }, change] = useQuery();
  const follow = useFollowLink();
  const isSpelledOut = cellStyle === 'words';
  return (
    <>
      <ScrollArea label={label}>
        <table
          aria-label={label}
          className={`heatmap ${targets.length > MAX_UNROTATED_TARGETS ? 'many' : ''} ${isSpelledOut ? 'words' : ''}`}
          onKeyDown={moveFocus}
          onClick={follow}
        >
          <thead>
            <tr>
              <th scope="col">{noun}</th>
              {targets.map((target) => (
                <th key={target} scope="col">
                  <span>{shortName(target)}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ name, to, subtitle, cells, linkOf }) => (
              <tr key={name}>
                <th scope="row">
                  {to ? <Link to={to}>{name}</Link> : name}
                  {subtitle && <small>{subtitle}</small>}
                </th>
                {targets.map((target, column) => (
                  <Cell
                    key={target}
                    cell={cells[column] ?? null}
                    title={`${name}, ${shortName(target)}`}
                    to={linkOf?.(column)}
                    isTabStop={!to && column === cells.findIndex(Boolean)}
                    isSpelledOut={isSpelledOut}
                  />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </ScrollArea>
      <p className="hint">
        Mean score: 0 <span className="scale" /> 1. “!” marks errors, which have no score, and “…” unfinished trials.
        {rows.some(({ linkOf }) => linkOf) && <span className="keys"> The arrow keys move between cells.</span>}
      </p>
      <label className="hint">
        <input
          type="checkbox"
          checked={isSpelledOut}
          onChange={() => change({ page, cells: isSpelledOut ? null : 'words' })}
        />
        Show each cell's counts
      </label>
    </>
  );
}
