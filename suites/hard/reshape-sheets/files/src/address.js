// Rows and columns count from 1. An area is { top, left, bottom, right }, with all four included.
import { SheetError } from './errors.js';

export const ROWS = 1000;
export const COLUMNS = 52;

export function columnNumber(letters) {
  return [...letters.toUpperCase()].reduce((number, letter) => 26 * number + letter.charCodeAt(0) - 64, 0);
}

export function columnLetters(number) {
  const last = String.fromCharCode(65 + ((number - 1) % 26));
  return number > 26 ? columnLetters(Math.floor((number - 1) / 26)) + last : last;
}

export const isOnSheet = (row, column) => row >= 1 && row <= ROWS && column >= 1 && column <= COLUMNS;

export function parseCell(text) {
  const match = typeof text === 'string' && /^([A-Za-z]+)(\d+)$/.exec(text);
  const cell = match && { row: Number(match[2]), column: columnNumber(match[1]) };
  if (!cell || !isOnSheet(cell.row, cell.column)) throw new SheetError('ADDRESS', `${text} is not a cell`);
  return cell;
}

export function areaBetween(a, b) {
  return {
    top: Math.min(a.row, b.row),
    left: Math.min(a.column, b.column),
    bottom: Math.max(a.row, b.row),
    right: Math.max(a.column, b.column),
  };
}

/** "B2:C5", from any corner, or "B2". */
export function parseArea(text) {
  const corners = String(text).split(':');
  if (corners.length > 2) throw new SheetError('ADDRESS', `${text} is not a range`);
  return areaBetween(parseCell(corners[0]), parseCell(corners.at(-1)));
}

export const cellText = (row, column) => `${columnLetters(column)}${row}`;
export const areaText = ({ top, left, bottom, right }) => `${cellText(top, left)}:${cellText(bottom, right)}`;
export const isOneCell = (area) => area.top === area.bottom && area.left === area.right;
export const overlaps = (a, b) => a.top <= b.bottom && b.top <= a.bottom && a.left <= b.right && b.left <= a.right;

export function contains(outer, inner) {
  return outer.top <= inner.top && inner.bottom <= outer.bottom && outer.left <= inner.left && inner.right <= outer.right;
}
