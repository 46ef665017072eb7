import { cellText, contains, parseArea } from './address.js';
import { CellError } from './errors.js';
import { isFormula, tryParse } from './parser.js';

function fail(error) {
  throw new CellError(error);
}

const number = (value) => (typeof value === 'string' || Array.isArray(value) ? fail('#VALUE!') : Number(value));
const text = (value) => (Array.isArray(value) ? fail('#VALUE!') : String(value ?? ''));
const numbers = (values) => values.flat().filter((value) => typeof value === 'number');

const OPERATIONS = {
  '+': (a, b) => number(a) + number(b),
  '-': (a, b) => number(a) - number(b),
  '*': (a, b) => number(a) * number(b),
  '/': (a, b) => (number(b) === 0 ? fail('#DIV/0!') : number(a) / number(b)),
  '&': (a, b) => text(a) + text(b),
  '=': (a, b) => a === b,
  '<>': (a, b) => a !== b,
  '<': (a, b) => number(a) < number(b),
  '<=': (a, b) => number(a) <= number(b),
  '>': (a, b) => number(a) > number(b),
  '>=': (a, b) => number(a) >= number(b),
};

/** Each gets its arguments as functions, so that it need not evaluate them all. */
const FUNCTIONS = {
  SUM: (...args) => numbers(args.map((arg) => arg())).reduce((sum, value) => sum + value, 0),
  COUNT: (...args) => numbers(args.map((arg) => arg())).length,
  AT1: (list) => numbers([list?.()])[0] ?? null,
  LOG10: (value) => (number(value?.()) > 0 ? Math.log10(value()) : fail('#VALUE!')),
  IF: (test, yes, no) => (test?.() ? yes?.() : no?.()) ?? null,
  IFERROR(value, otherwise) {
    const result = caught(() => value?.() ?? null);
    return result instanceof CellError ? (otherwise?.() ?? null) : result;
  },
};

function caught(work) {
  try {
    return work();
  } catch (error) {
    if (error instanceof CellError) return error;
    throw error;
  }
}

/** It keeps the values that it has worked out, so it must be replaced after any change. */
export function createEvaluator(findSheet, names) {
  const known = new Map();

  function once(key, work) {
    if (!known.has(key)) {
      known.set(key, new CellError('#CYCLE!'));
      known.set(key, caught(work));
    }
    if (known.get(key) instanceof CellError) throw known.get(key);
    return known.get(key);
  }

  function cellValue(sheet, cell) {
    const input = sheet.inputs.get(cell);
    if (input === undefined) return null;
    if (!isFormula(input)) return /^-?\d+(\.\d+)?$/.test(input) ? Number(input) : input;
    return once(`${sheet.name}!${cell}`, () => {
      const value = evaluate(tryParse(input) ?? fail('#SYNTAX!'), sheet);
      return Array.isArray(value) ? fail('#VALUE!') : value;
    });
  }

  function referenceValue({ sheet: name, area, isRange }, home) {
    const sheet = name === undefined ? home : (findSheet(name) ?? fail('#NAME?'));
    if (!isRange) return cellValue(sheet, cellText(area.top, area.left));
    return [...sheet.inputs.keys()]
      .map(parseArea)
      .filter((cell) => contains(area, cell))
      .sort((a, b) => a.top - b.top || a.left - b.left)
      .map(({ top, left }) => cellValue(sheet, cellText(top, left)));
  }

  function evaluate(node, home) {
    switch (node.type) {
      case 'value':
        return node.value;
      case 'reference':
        return referenceValue(node, home);
      case 'name':
        return once(node.name, () => evaluate(tryParse(names.get(node.name) ?? fail('#NAME?'))));
      case 'operation':
        return OPERATIONS[node.sign](...node.args.map((arg) => evaluate(arg, home)));
      default:
        return (FUNCTIONS[node.name] ?? fail('#NAME?'))(...node.args.map((arg) => () => evaluate(arg, home)));
    }
  }

  return (sheet, cell) => {
    const value = caught(() => cellValue(sheet, cell));
    return value instanceof CellError ? { error: value.error } : value;
  };
}
