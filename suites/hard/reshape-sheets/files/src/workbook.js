import { areaText, COLUMNS, cellText, isOneCell, overlaps, parseArea, parseCell, ROWS } from './address.js';
import { SheetError } from './errors.js';
import { createEvaluator } from './evaluator.js';
import { entryChange, fieldChange, History } from './history.js';
import { isFormula, referencesIn, tryParse } from './parser.js';

function keyOf(cell) {
  const { row, column } = parseCell(cell);
  return cellText(row, column);
}

export class Workbook {
  #contents = { sheets: [], names: new Map() };
  #listeners = [];
  #evaluate;
  #history = this.#newHistory();

  #newHistory() {
    return new History(
      () => (this.#evaluate = undefined),
      () => this.#listeners.forEach((listener) => listener()),
    );
  }

  #find(name) {
    return this.#contents.sheets.find((sheet) => sheet.name.toLowerCase() === String(name).toLowerCase());
  }

  #sheet(name) {
    const sheet = this.#find(name);
    if (!sheet) throw new SheetError('SHEET', `there is no sheet ${name}`);
    return sheet;
  }

  addSheet(name) {
    if (typeof name !== 'string' || name === '' || name.length > 31 || name !== name.trim()) {
      throw new SheetError('NAME', `${name} is not a name for a sheet`);
    }
    if (this.#find(name)) throw new SheetError('EXISTS', `there is a sheet ${name}`);
    const sheet = { name, inputs: new Map(), notes: new Map(), merges: [], frozen: { rows: 0, columns: 0 } };
    this.#history.perform(fieldChange(this.#contents, 'sheets', [...this.#contents.sheets, sheet]));
  }

  sheetNames() {
    return this.#contents.sheets.map(({ name }) => name);
  }

  set(sheet, cell, input) {
    this.#history.perform(entryChange(this.#sheet(sheet).inputs, keyOf(cell), String(input)));
  }

  input(sheet, cell) {
    return this.#sheet(sheet).inputs.get(keyOf(cell)) ?? '';
  }

  /** A number, a text, a boolean, null for an empty cell, or { error }. */
  value(sheet, cell) {
    this.#evaluate ??= createEvaluator((name) => this.#find(name), this.#contents.names);
    return this.#evaluate(this.#sheet(sheet), keyOf(cell));
  }

  setNote(sheet, cell, text) {
    this.#history.perform(entryChange(this.#sheet(sheet).notes, keyOf(cell), String(text)));
  }

  merge(name, range) {
    const [sheet, area] = [this.#sheet(name), parseArea(range)];
    if (isOneCell(area) || sheet.merges.some((other) => overlaps(area, other))) {
      throw new SheetError('MERGE', `${range} cannot be merged`);
    }
    this.#history.perform(fieldChange(sheet, 'merges', [...sheet.merges, area]));
  }

  freeze(name, rows, columns) {
    const sheet = this.#sheet(name);
    const fits = (count, most) => Number.isInteger(count) && count >= 0 && count <= most;
    if (!fits(rows, ROWS) || !fits(columns, COLUMNS)) throw new SheetError('ADDRESS', 'that is not on the sheet');
    this.#history.perform(fieldChange(sheet, 'frozen', { rows, columns }));
  }

  defineName(name, formula) {
    if (!/^[\w.]+$/.test(name) || tryParse(`=${name}`)?.type !== 'name') throw new SheetError('NAME', `${name} is not a name`);
    const tree = isFormula(formula) && tryParse(formula);
    if (!tree || referencesIn(tree).some(({ sheet }) => sheet === undefined)) {
      throw new SheetError('FORMULA', `${formula} is not a formula whose references name their sheets`);
    }
    this.#history.perform(entryChange(this.#contents.names, name.toUpperCase(), formula));
  }

  batch(work) {
    this.#history.step(work);
  }

  undo() {
    return this.#history.undo();
  }

  redo() {
    return this.#history.redo();
  }

  onChange(listener) {
    this.#listeners.push(listener);
  }

  toJSON() {
    return {
      sheets: this.#contents.sheets.map(({ name, inputs, notes, merges, frozen }) => ({
        name,
        inputs: Object.fromEntries(inputs),
        notes: Object.fromEntries(notes),
        merges: merges.map(areaText).sort(),
        frozen: { ...frozen },
      })),
      names: Object.fromEntries(this.#contents.names),
    };
  }

  static fromJSON({ sheets, names = {} }) {
    const book = new Workbook();
    for (const { name, inputs = {}, notes = {}, merges = [], frozen } of sheets) {
      book.addSheet(name);
      for (const [cell, input] of Object.entries(inputs)) book.set(name, cell, input);
      for (const [cell, text] of Object.entries(notes)) book.setNote(name, cell, text);
      for (const range of merges) book.merge(name, range);
      if (frozen) book.freeze(name, frozen.rows, frozen.columns);
    }
    for (const [name, formula] of Object.entries(names)) book.defineName(name, formula);
    book.#history = book.#newHistory();
    return book;
  }
}
