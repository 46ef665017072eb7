import type { ParserPlugin } from '@babel/parser';
import type { CallExpression, NewExpression, Node } from '@babel/types';
import { type Change, changesInTree, type Language, nextNumber, patternChanges, swaps, type Visit } from './change.ts';
import { childrenOf, parseJavaScript, spanOf } from './javascript-syntax.ts';

const OPERATORS = new Map([
  ...swaps(['<', '<='], ['>', '>='], ['==', '!='], ['===', '!=='], ['&&', '||']),
  ...swaps(['+', '-'], ['*', '/'], ['+=', '-='], ['*=', '/='], ['++', '--'], ['&', '|'], ['<<', '>>']),
  ...Object.entries({ '%': '/', '**': '*', '??': '&&', '??=': '=', '||=': '=' }),
]);
const METHODS = new Map([
  ...swaps(['min', 'max'], ['some', 'every'], ['floor', 'ceil'], ['startsWith', 'endsWith']),
  ...swaps(['push', 'unshift'], ['pop', 'shift'], ['padStart', 'padEnd']),
  ...Object.entries({ round: 'floor', trunc: 'ceil' }),
]);
const DROPPED_METHODS = /^(trim(Start|End)?|to(Lower|Upper)Case|sort|toSorted|reverse|toReversed|filter|slice)$/;
/** Their arguments are a message for people. */
const MESSAGE_CALL = /(Error|stderr\.write|^(console|logger|log)\.(error|warn|info|debug))$/;
/** A program does the same without these. */
const IDLE_CALL = /(\.(close|unref)|^console\.debug|^(logger|log)\.\w+)$/;
const EXIT = /^process\.exit(Code)?$/;
const NOT_MUTATED = /^(Import\w+|Decorator|TS(Type(?!Assertion)|Interface|Declare|\w+Type$)\w*)$/;

export function javascript(plugins: ParserPlugin[]): Language {
  return {
    comment: '//',
    countSyntaxErrors: (source) => (parseJavaScript(source, plugins) ? 0 : 1),

    changes(source) {
      const top = parseJavaScript(source, plugins);
      return top && changesInTree<Node>(top, childrenOf, (node) => visit(node, source));
    },
  };
}

function replace(node: Node, text: string | undefined): Change[] {
  return text === undefined ? [] : [{ ...spanOf(node), text }];
}

function textOf(node: Node, source: string): string {
  return source.slice(spanOf(node).start, spanOf(node).end);
}

/** The tree has no node for an operator, so it is sought between its operands, outside comments. */
function swapOperator(operator: string, from: number, to: number, source: string): Change[] {
  const between = source.slice(from, to).replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, (comment) => ' '.repeat(comment.length));
  const [start, text] = [from + between.indexOf(operator), OPERATORS.get(operator)];
  return text ? [{ start, end: start + operator.length, text }] : [];
}

function isText({ type }: Node): boolean {
  return type === 'StringLiteral' || type === 'TemplateLiteral';
}

function isNumber(node: Node): boolean {
  return node.type === 'NumericLiteral' || (node.type === 'UnaryExpression' && isNumber(node.argument));
}

function visit(node: Node, source: string): Visit<Node> {
  const { start, end } = spanOf(node);
  if (NOT_MUTATED.test(node.type)) return { inside: [] };
  switch (node.type) {
    case 'NumericLiteral':
      return { own: replace(node, nextNumber(textOf(node, source))) };
    case 'BooleanLiteral':
      return { own: replace(node, String(!node.value)) };
    case 'RegExpLiteral':
      return { own: patternChanges(node.pattern, start + 1, ['^', '$']).filter((one) => isPattern(node, one, source)) };
    case 'UnaryExpression':
      // The space keeps `return!x` from becoming one word.
      return /^[!-]$/.test(node.operator)
        ? { own: [{ start, end: start + 1, text: /\w/.test(source.charAt(start - 1)) ? ' ' : '' }] }
        : {};
    case 'UpdateExpression':
      return { own: swapOperator(node.operator, node.prefix ? start : end - 2, end, source) };
    case 'BinaryExpression':
    case 'LogicalExpression':
    case 'AssignmentExpression':
      if (EXIT.test(textOf(node.left, source))) return visitExit(node.right);
      // Arithmetic on a text only gives NaN.
      if (node.operator.startsWith('+') && [node.left, node.right].some(isText)) return {};
      return { own: swapOperator(node.operator, spanOf(node.left).end, spanOf(node.right).start, source) };
    case 'IfStatement':
      if (/require\.main|import\.meta/.test(textOf(node.test, source))) return { inside: [node.consequent] };
      return { own: replace(node.test, 'false') };
    case 'ConditionalExpression': {
      const own = [...replace(node.test, 'true'), ...replace(node.test, 'false')];
      // In `a < b ? -1 : 1`, as a rule only the sign matters.
      const isSign = (one: Node): boolean => isNumber(one) && /^-?1$/.test(textOf(one, source));
      return { own, inside: childrenOf(node).filter((child) => !isSign(child)) };
    }
    case 'WhileStatement':
    case 'DoWhileStatement':
      return node.test.type === 'BooleanLiteral' ? { inside: [node.body] } : {};
    case 'ExpressionStatement':
      return hasEffect(node.expression, source) ? { own: replace(node, '{}') } : {};
    case 'BreakStatement':
    case 'ContinueStatement':
    case 'ThrowStatement':
      return { own: replace(node, '{}') };
    case 'CallExpression':
    case 'NewExpression':
      return visitCall(node, source);
    default:
      return {};
  }
}

/** The parser does not look into a regular expression. */
function isPattern(node: Node & { pattern: string; flags: string }, change: Change, source: string): boolean {
  const start = spanOf(node).start + 1;
  try {
    const pattern =
      source.slice(start, change.start) + change.text + source.slice(change.end, start + node.pattern.length);
    return pattern !== '' && Boolean(new RegExp(pattern, node.flags));
  } catch {
    return false;
  }
}

/** Whether leaving the statement out is likely to be a fault, and more than a crash at once. */
function hasEffect(node: Node, source: string): boolean {
  if (node.type === 'AwaitExpression') return hasEffect(node.argument, source);
  if (node.type === 'AssignmentExpression') return !/^(module\.)?exports\b/.test(textOf(node.left, source));
  if (node.type === 'CallExpression')
    return node.callee.type !== 'Super' && !IDLE_CALL.test(textOf(node.callee, source));
  return true;
}

/** Any failing status is as good as another. */
function visitExit(status: Node | undefined): Visit<Node> {
  return status?.type === 'NumericLiteral' ? { own: replace(status, status.value === 0 ? '1' : '0'), inside: [] } : {};
}

function visitCall(node: CallExpression | NewExpression, source: string): Visit<Node> {
  const { callee, arguments: parts } = node;
  const path = textOf(callee, source);
  if (EXIT.test(path)) return visitExit(parts[0]);
  if (MESSAGE_CALL.test(path)) return { inside: parts.filter(isNumber) };
  // The other arguments are a layout, and a radix that is the default.
  if (path === 'JSON.stringify' || (path.endsWith('parseInt') && parts[1] && textOf(parts[1], source) === '10'))
    return { inside: parts.slice(0, 1) };
  if (callee.type !== 'MemberExpression' || callee.computed) return {};

  const name = textOf(callee.property, source);
  const own = replace(callee.property, METHODS.get(name));
  if (path === 'Math.abs') own.push(...replace(callee, 'Number'));
  if (DROPPED_METHODS.test(name)) own.push({ start: spanOf(callee.object).end, end: spanOf(node).end, text: '' });
  return { own };
}
