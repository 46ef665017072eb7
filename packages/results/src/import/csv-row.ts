// Parses CSV values in the many forms that people and spreadsheets write them.

import { type Row, UserError } from '@evalfarm/shared';

const EMPTY = /^(|-|–|—|n\/?a|#n\/a|null|none|nan)$/i;
const YES = /^(true|t|yes|y|pass|passed|ok|1([.,]0+)?|✓|✔|✅)$/i;
const NO = /^(false|f|no|n|fail|failed|0([.,]0+)?|✗|✘|❌)$/i;
const NUMBER = /^\+?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
const POINT_AND_THREE_DIGITS = /^[1-9]\d{0,2}\.\d{3}$/;

/**
 * Learns from all of a file's rows how it writes the numbers in `columns`. 1.500 is taken for 1.5 unless the file also
 * has decimal commas, or the column is one of milliseconds in which no other value has a decimal point.
 */
export class DecimalMarks {
  private hasCommas = false;
  private readonly withPoints = new Set<string>();

  constructor(private readonly columns: string[]) {}

  add({ fields }: Row): void {
    for (const column of this.columns) {
      const text = fields[column] as string | undefined;
      if (text === undefined) continue;
      this.hasCommas ||= /,\d/.test(text);
      if (/\.\d/.test(text) && !POINT_AND_THREE_DIGITS.test(text)) this.withPoints.add(column);
    }
  }

  get ambiguousColumns(): string[] {
    return this.columns.filter((column) => this.hasCommas || (column.endsWith('_ms') && !this.withPoints.has(column)));
  }
}

/** One row's values, by column name. An empty value gives undefined. So does one such as "n/a", except from `text`. */
export class CsvRow {
  /** In the `ambiguousColumns`, a value such as 1.500 may mean 1500. */
  constructor(
    readonly raw: Row,
    private readonly ambiguousColumns: string[],
  ) {}

  has(column: string): boolean {
    return column in this.raw.fields;
  }

  /** Removes the leading apostrophe that keeps a spreadsheet from reading a value as a formula. */
  text(column: string): string | undefined {
    return (this.raw.fields[column] as string | undefined)?.replace(/^'(?=[=+@-])/, '').normalize();
  }

  boolean(column: string): boolean | undefined {
    const text = this.value(column);
    if (text !== undefined && !YES.test(text) && !NO.test(text)) throw this.invalidValue(column, 'true or false');
    return text === undefined ? undefined : YES.test(text);
  }

  /** Accepts a decimal point or a decimal comma. */
  number(column: string): number | undefined {
    const text = this.value(column)?.replace(/^\$ ?| ?\$$/, '');
    if (text === undefined) return undefined;
    const isAmbiguousPoint = POINT_AND_THREE_DIGITS.test(text) && this.ambiguousColumns.includes(column);
    if (isAmbiguousPoint || /^[1-9]\d{0,2},\d{3}$/.test(text)) {
      const [whole, decimal] = [text.replace(/\D/, ''), `${text}0`];
      throw this.invalidValue(column, `${whole} or ${decimal}, since this may have a thousands separator`);
    }
    if (!NUMBER.test(text)) throw this.invalidValue(column, 'a number');
    return Number(text.replace(',', '.'));
  }

  integer(column: string): number | undefined {
    const text = this.value(column);
    if (text && /^[1-9]\d{0,2}\.000$/.test(text)) throw this.invalidValue(column, 'a whole number without a point');
    // An integer has no decimals, so here a comma, point, space or apostrophe is a thousands separator.
    if (text && /^[1-9]\d{0,2}([,.\s']\d{3})+$/.test(text)) return Number(text.replace(/\D/g, ''));
    const value = this.number(column);
    if (value !== undefined && !Number.isInteger(value)) throw this.invalidValue(column, 'a whole number');
    return value;
  }

  /** Accepts forms such as 0.75, 75%, 3/4 and true. */
  score(column: string): number | undefined {
    const text = this.value(column);
    if (text === undefined) return undefined;
    if (YES.test(text) || NO.test(text)) return Number(YES.test(text));
    const [, part = '', whole = '1'] = /^([^/]*?)\s*(?:\/\s*(.*))?$/.exec(text.replace(/%$/, '/100')) ?? [];
    const score = Number(part.replace(',', '.')) / Number(whole.replace(',', '.'));
    if (NUMBER.test(part) && NUMBER.test(whole) && score <= 1) return score;
    throw this.invalidValue(column, 'a score from 0 to 1, such as 0.75, 75% or 3/4');
  }

  invalidValue(column: string, expected: string): UserError {
    const got = JSON.stringify(this.text(column)?.slice(0, 80) ?? '');
    return new UserError(`${this.raw.place}: ${column}: expected ${expected} (got ${got})`);
  }

  private value(column: string): string | undefined {
    const text = this.text(column)?.replace(/^'/, '').trim() ?? '';
    return EMPTY.test(text) ? undefined : text;
  }
}
