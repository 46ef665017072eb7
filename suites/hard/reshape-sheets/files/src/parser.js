import { tokenize } from './tokens.js';

const LEVELS = [['=', '<>', '<', '<=', '>', '>='], ['&'], ['+', '-'], ['*', '/']];

export const isFormula = (input) => input.startsWith('=');

/** The tree of a formula, which is given with its "=". Throws a SyntaxError. */
export function parse(formula) {
  const tokens = tokenize(formula.slice(1));
  const take = (...signs) => (tokens[0]?.type === 'sign' && signs.includes(tokens[0].text) ? tokens.shift().text : null);

  function close(node) {
    if (!take(')')) throw new SyntaxError('expected )');
    return node;
  }

  function call(name) {
    const args = [];
    if (take(')')) return { type: 'call', name, args };
    do args.push(expression());
    while (take(','));
    return close({ type: 'call', name, args });
  }

  function operand() {
    if (take('-')) return { type: 'operation', sign: '-', args: [{ type: 'value', value: 0 }, operand()] };
    if (take('(')) return close(expression());
    const token = tokens.shift();
    switch (token?.type) {
      case 'number':
        return { type: 'value', value: Number(token.text) };
      case 'text':
        return { type: 'value', value: token.text.slice(1, -1).replaceAll('""', '"') };
      case 'reference':
        return token;
      case 'word':
        return take('(') ? call(token.text.toUpperCase()) : { type: 'name', name: token.text.toUpperCase() };
      default:
        throw new SyntaxError('expected a value');
    }
  }

  function expression(level = 0) {
    if (level === LEVELS.length) return operand();
    let left = expression(level + 1);
    for (let sign = take(...LEVELS[level]); sign; sign = take(...LEVELS[level])) {
      left = { type: 'operation', sign, args: [left, expression(level + 1)] };
    }
    return left;
  }

  const tree = expression();
  if (tokens.length > 0) throw new SyntaxError(`unexpected ${tokens[0].text}`);
  return tree;
}

export function tryParse(formula) {
  try {
    return parse(formula);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

export function referencesIn(tree) {
  return tree.type === 'reference' ? [tree] : (tree.args ?? []).flatMap(referencesIn);
}
