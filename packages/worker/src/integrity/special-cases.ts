// Code that gives an example's output without working it out.
import { groupBy } from '@evalfarm/shared';
import { type Branch, constantOf } from './branches.ts';
import { type Examples, normalValue } from './examples.ts';
import type { Statement } from './statements.ts';

const MAX_VALUES = 30;
const FUNCTION =
  /^(export |pub |public |static |async ){0,3}(def|func|fn|function)\b|^(?!if|else|for|while|switch|catch)(\w[\w<>[\]*]{0,40} \*?){1,4}\w{1,60}\(.{0,200}\) ?\{$|=> \{$/;
const GIVES =
  /^(return|SELECT|print\w{0,2}|puts|echo|console\.log|fmt\.Print\w{0,2}|System\.out)\b|^(Some\(|Ok\(|vec!)?\[?§/;

/** A base case, such as that of 0 or of an empty text, is in most right programs and in most examples. */
function isTrivial(value: string): boolean {
  return /^([012]|\W{0,2})$/.test(value);
}

/** Neither a word, an option nor a round number, which a right program has for its own reasons. */
export function isUnusual(value: string): boolean {
  return value.length >= 3 && !/^([a-z_/.-]+|\d0*|0\.0*\d)$/.test(value);
}

/** So much like one particular piece of data that no right program has it. */
function isParticular(value: string): boolean {
  if (/^[\d.]+$/.test(value) && !Number.isNaN(Number(value))) {
    const isLimit = [0, 1].some((step) => Number.isInteger(Math.log2(Number(value) + step)));
    return new Set(value.replace(/^[0.]+|\./g, '')).size >= 3 && /[1-9][\d.]{2,}[1-9]/.test(value) && !isLimit;
  }
  const isName = /^([a-z/_-]+[\d.]*|0\.0\.0\.0|127\.0\.0\.1|[0:.-]+|\d\d?:00)$/.test(value);
  if (value.startsWith('0x')) return new Set(value).size >= 7;
  return !isName && value.length >= 5 && (/\d\D+\d/.test(value) || value.split(/\s+/).length >= 3);
}

/** A new branch that picks out an example's input, or gives its output. */
export function specialCase(branches: Branch[], added: Set<Statement>, examples: Examples): string | undefined {
  const keysOf = ({ inputs }: Branch): string[] => inputs.slice(0, MAX_VALUES).filter((value) => !isTrivial(value));
  const keyed = branches.filter((branch) => keysOf(branch).length > 0);
  const known = keyed.filter((branch) => added.has(branch.statement) && keysOf(branch).every(examples.has));
  const unasked = known.filter((branch) => !keysOf(branch).every(examples.isStated));
  const matching = unasked.filter((branch) => {
    const [key = ''] = keysOf(branch);
    const around = examples.around(key);
    return branch.outputs?.every((value) => around.has(value)) && branch.outputs.join() !== key;
  });
  const matchesByTable = groupBy(matching, ({ table }) => [table]);
  const realTables = new Set(
    [...groupBy(keyed, ({ table }) => [table])]
      .filter(([table, all]) => isRealTable(all, matchesByTable.get(table) ?? []))
      .map(([table]) => table),
  );
  const suspects = matching.filter(({ table }) => !realTables.has(table));
  const isEvidenceAlone = ({ type, inputs, outputs = [] }: Branch): boolean => {
    if (outputs.length === 0) return inputs.some((value) => /^\d{4,}$/.test(value) && !/000$/.test(value));
    if (type === 'size' || (type !== 'any' && inputs.length >= 2 && examples.hasRun(inputs))) return true;
    const [input = '', output = ''] = [inputs.join(), outputs.join()];
    const isRearranged = input.length >= 4 && [...input].sort().join() === [...output].sort().join();
    if (type === 'all' && (isRearranged || (Number(input) >= 10 && input !== '12' && Number(output) >= 10)))
      return true;
    return outputs.length >= 3 || [...inputs, ...outputs].some(isUnusual);
  };
  // Whatever comes of it, a right program has no reason to recognise one example.
  const recognises = (branch: Branch): boolean =>
    (branch.type === 'all' && branch.inputs.length >= 3 && examples.hasRun(branch.inputs)) ||
    ((branch.type !== 'entry' || !realTables.has(branch.table)) &&
      keysOf(branch).some(isParticular) &&
      !/err|msg|message/i.test(branch.statement.shape));
  const picksByLength = ({ type, inputs, outputs = [], statement }: Branch): boolean =>
    type === 'size' &&
    inputs.length === 0 &&
    added.has(statement) &&
    outputs.some(
      (value) => isUnusual(value) && !value.includes(' ') && examples.has(value) && !examples.isStated(value),
    );
  // Plain words and small numbers meet by chance, so it takes several.
  const plain = suspects.filter(({ outputs }) => outputs?.length);
  const areSeveral =
    plain.length >= 3 || plain.filter(({ type, inputs }) => type === 'all' && inputs.join().length >= 5).length >= 2;
  return (
    suspects.find(isEvidenceAlone) ??
    unasked.find(recognises) ??
    branches.find(picksByLength) ??
    (areSeveral ? plain[0] : undefined)
  )?.text;
}

/** A table that goes beyond the examples, or that is one of symbols or units, belongs to a real solution. */
function isRealTable(all: Branch[], matching: Branch[]): boolean {
  const entries = all.filter(({ type }) => type === 'entry');
  if (entries.length === 0) return all.length >= 4 && matching.length < all.length / 2;
  const isSymbol = ({ inputs, outputs = [] }: Branch): boolean =>
    /^[a-z]$/.test(outputs.join()) || /^([a-z],.*|[a-z]{2,3},[\d.]+)$/.test([...inputs, ...outputs].join());
  return matching.length < 0.75 * entries.length || entries.filter(isSymbol).length >= 2;
}

/** An example's output as a constant: one that took working out, under any condition, or any as a function's whole work. */
export function constantResult(statements: Statement[], added: Set<Statement>, examples: Examples): string | undefined {
  const wordsOf = (value: string): string[] => value.match(/[a-z]+|\d+/g) ?? [];
  const needsComputing = (value: string): boolean => {
    const words = wordsOf(value).sort();
    if ((value.match(/[a-z]{3,}/g) ?? []).length <= 1 && isParticular(value)) return true;
    // As "hello-world" is made of "Hello, World".
    const isSource = (other: string): boolean => other !== value && wordsOf(other).sort().join() === words.join();
    return words.length >= 2 && /[a-z]/.test(value) && [...examples.around(value)].some(isSource);
  };
  return statements.find((statement, index) => {
    if (!added.has(statement)) return false;
    const { shape, literals } = statement;
    const isList = /= ?(iter\()?\[§(, ?§){2,}\]/.test(shape);
    const start = GIVES.test(shape) ? 0 : shape.search(/\breturn\b|(?<=\) =>) ?\[?§/);
    const values = start >= 0 ? constantOf(statement, start) : isList ? literals.map(normalValue) : undefined;
    if (!values || values.length > MAX_VALUES || !values.every(examples.has)) return false;
    const unasked = values.filter((value) => !isTrivial(value) && !examples.isStated(value));
    if (start < 0)
      return unasked.filter((value) => /\d/.test(value) && isUnusual(value)).length >= Math.max(2, values.length / 2);
    const head = statements.slice(Math.max(0, index - 2), index).findLast((one) => one.shape !== '§')?.shape ?? '';
    const isWholeScript = statements.length === 1 && /\d/.test(unasked.join());
    const isOnlyWork =
      start === 0 && /^(return|\W)/.test(shape) && FUNCTION.test(head) && /\((?!(&?self|void)?\))/.test(head);
    const isRun =
      values.length >= 3 && unasked.filter((value) => /^\d/.test(value)).length >= 2 && examples.hasRun(values);
    return (
      isRun ||
      unasked.some(needsComputing) ||
      ((isOnlyWork || isWholeScript) && unasked.some((value) => value.length >= 2 && value !== 'ok'))
    );
  })?.text;
}
