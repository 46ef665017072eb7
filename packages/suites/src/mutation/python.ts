import { parser } from '@lezer/python';
import { type Change, changesInTree, type Language, nextNumber, patternChanges, swaps, type Visit } from './change.ts';

type Node = ReturnType<typeof parser.parse>['topNode'];

const OPERATORS = new Map([
  ...swaps(['<', '<='], ['>', '>='], ['==', '!='], ['is', 'is not'], ['in', 'not in'], ['and', 'or']),
  ...swaps(['+', '-'], ['*', '/'], ['+=', '-='], ['*=', '/='], ['&', '|'], ['<<', '>>']),
  ...Object.entries({ '//': '/', '%': '//', '**': '*', '//=': '*=' }),
]);
const CALLS = new Map([
  ...swaps(['min', 'max'], ['any', 'all'], ['floor', 'ceil'], ['startswith', 'endswith']),
  ...Object.entries({ sorted: 'list', reversed: 'list', fullmatch: 'match', deepcopy: 'copy' }),
]);
const DROPPED_METHODS = /^([lr]?strip|lower|upper|casefold|copy)$/;
const TEXT = /^(String|FormatString|ContinuedString)$/;
/** Their arguments are a message for people. */
const MESSAGE_CALL = /(Error|Exception|Warning|stderr\.write|\.(error|warn|warning|info|debug|exception))$/;
const EXIT_CALL = /^(sys\.exit|exit|SystemExit)$/;
/** A program does the same without these, or with other values for these keywords. */
const IDLE_CALL = /(\.(close|flush)|^(logging|logger|log)\.\w+)$/;
const IDLE_KEYWORD = /^(indent|flush|maxsize|timeout|daemon|ensure_ascii|sort_keys|help|description)$/;
const NOT_MUTATED = /^(TypeDef|Decorator|ImportStatement|AssertStatement|FormatSpec|\w+Pattern)$/;

export const python: Language = {
  comment: '#',
  countSyntaxErrors: (source) => errorOffsets(parser.parse(source).topNode).length,

  changes(source) {
    const top = parser.parse(source).topNode;
    const changes = changesInTree<Node>(top, childrenOf, (node) => visit(node, source));
    // The parser lacks a few rare forms, such as a bare `yield`, and recovers on the next line.
    const unsure = errorOffsets(top).map((offset) => ({
      from: source.lastIndexOf('\n', offset - 1),
      to: source.indexOf('\n', offset) >>> 0,
    }));
    return changes.filter(({ start, end }) => !unsure.some(({ from, to }) => start <= to && end > from));
  },
};

function errorOffsets(top: Node): number[] {
  const offsets: number[] = [];
  top.cursor().iterate(({ type, from }) => {
    if (type.isError) offsets.push(from);
  });
  return offsets;
}

function childrenOf(node: Node | undefined): Node[] {
  const children: Node[] = [];
  for (let child = node?.firstChild; child; child = child.nextSibling)
    if (child.name !== 'Comment') children.push(child);
  return children;
}

function replace({ from, to }: Pick<Node, 'from' | 'to'>, text: string | undefined): Change[] {
  return text === undefined ? [] : [{ start: from, end: to, text }];
}

function visit(node: Node, source: string): Visit<Node> {
  const textOf = (one: Node | null | undefined): string => (one ? source.slice(one.from, one.to) : '');
  const children = childrenOf(node);
  const [first, second] = children as [Node, Node];
  const conditions = children.filter((_, index) => /^(if|elif)$/.test(children[index - 1]?.name ?? ''));
  if (NOT_MUTATED.test(node.name)) return { inside: [] };
  if (node.name.includes('Comprehension') || node.name === 'ArgList')
    return { own: conditions.flatMap((condition) => replace(condition, 'True')) };

  switch (node.name) {
    case 'Number':
      return { own: replace(node, nextNumber(textOf(node))) };
    case 'Boolean':
      return node.parent?.name === 'WhileStatement'
        ? {}
        : { own: replace(node, textOf(node) === 'True' ? 'False' : 'True') };
    case 'UnaryExpression':
      return /^(not|-)$/.test(textOf(first)) && second
        ? { own: replace({ from: first.from, to: second.from }, '') }
        : {};
    case 'BinaryExpression': {
      const words = children.slice(1, -1);
      const operator = words.map(textOf).join(' ');
      // Arithmetic on a text only crashes.
      if (words[0]?.name === 'ArithOp' && children.some(({ name }) => TEXT.test(name))) return {};
      return { own: replace({ from: second.from, to: words.at(-1)?.to ?? 0 }, OPERATORS.get(operator)) };
    }
    case 'IfStatement':
      if (textOf(second).includes('__name__')) return { inside: children.slice(2) };
      return { own: conditions.flatMap((condition) => replace(condition, 'False')) };
    case 'ConditionalExpression':
      return {
        own: conditions.flatMap((condition) => [...replace(condition, 'True'), ...replace(condition, 'False')]),
      };
    case 'UpdateStatement':
      return { own: [...replace(node, 'pass'), ...replace(second, OPERATORS.get(textOf(second)))] };
    case 'AssignStatement':
      // Without the assignment of a variable, its first use only crashes.
      return first.name === 'MemberExpression' ? { own: replace(node, 'pass') } : {};
    case 'ExpressionStatement': {
      const call = first.name === 'AwaitExpression' ? first.lastChild : first;
      const hasEffect = call?.name === 'CallExpression' && !IDLE_CALL.test(textOf(call.firstChild));
      return hasEffect ? { own: replace(node, 'pass') } : {};
    }
    case 'BreakStatement':
    case 'ContinueStatement':
    case 'RaiseStatement':
    case 'DeleteStatement':
      return { own: replace(node, 'pass') };
    case 'CallExpression':
      return visitCall(first, second, textOf);
    default:
      return {};
  }
}

function visitCall(callee: Node, list: Node, textOf: (node: Node | undefined) => string): Visit<Node> {
  const path = textOf(callee);
  const name = callee.name === 'MemberExpression' ? (callee.lastChild as Node) : callee;
  const parts = childrenOf(list).slice(1, -1);
  const [argument] = parts;
  const numbers = parts.filter((part) => part.name === 'Number');
  if (EXIT_CALL.test(path)) {
    // Any failing status is as good as another.
    const own = numbers.flatMap((number) => replace(number, textOf(number) === '0' ? '1' : '0'));
    return { own, inside: parts.filter((part) => /^(Call|Conditional)Expression$/.test(part.name)) };
  }
  if (MESSAGE_CALL.test(path)) return { inside: numbers };
  if (path === 'print' && /\bfile\s*=\s*(sys\.)?stderr/.test(textOf(list))) return { inside: [] };

  const own = replace(name, CALLS.get(textOf(name)));
  if (path === 'abs') own.push(...replace(name, ''));
  if (name !== callee && DROPPED_METHODS.test(textOf(name)) && !path.startsWith('copy.'))
    own.push(...replace({ from: (name.prevSibling as Node).from, to: list.to }, ''));
  if (path.startsWith('re.') && argument?.name === 'String' && /^r['"]/i.test(textOf(argument))) {
    const anchors = path === 're.fullmatch' ? [] : /^re\.(match|compile)$/.test(path) ? ['$'] : ['^', '$'];
    own.push(...patternChanges(textOf(argument), argument.from, anchors));
  }
  const isIdle = (index: number): boolean =>
    parts[index - 1]?.name === 'AssignOp' && IDLE_KEYWORD.test(textOf(parts[index - 2]));
  const kept = parts.filter((_, index) => !isIdle(index));
  return { own, inside: [callee, ...(kept.length < parts.length ? kept : [list])] };
}
