// What the languages have in common.

/** Replaces a span of a file's text. */
export interface Change {
  start: number;
  end: number;
  text: string;
}

export interface Language {
  /** Starts a comment that ends with its line. */
  comment: string;
  /** Every small fault that could be put into the source. Undefined if the source cannot be parsed. */
  changes(source: string): Change[] | undefined;
  countSyntaxErrors(source: string): number;
}

/** A syntax node's own changes, and the children to look into if not all. */
export interface Visit<Node> {
  own?: Change[];
  inside?: Node[];
}

/** The changes of a whole syntax tree, breadth first. */
export function changesInTree<Node>(
  top: Node,
  childrenOf: (node: Node) => Node[],
  visit: (node: Node) => Visit<Node>,
): Change[] {
  const changes: Change[] = [];
  const pending = [top];
  for (const node of pending) {
    const { own = [], inside = childrenOf(node) } = visit(node);
    changes.push(...own);
    for (const child of inside) pending.push(child);
  }
  return changes;
}

export function applyChange(source: string, { start, end, text }: Change): string {
  return source.slice(0, start) + text + source.slice(end);
}

/** A table in which each of a pair gives the other. */
export function swaps(...pairs: [string, string][]): Map<string, string> {
  return new Map([...pairs, ...pairs.map(([a, b]): [string, string] => [b, a])]);
}

/** Undefined for a number that is not plain decimal, or too large to change by one. */
export function nextNumber(literal: string): string | undefined {
  const [, whole, fraction = ''] = /^(\d{1,15})(\.\d+)?$/.exec(literal.replaceAll('_', '')) ?? [];
  return whole && `${Number(whole) + 1}${fraction}`;
}

const PATTERN_TOKEN = /\\[pPuN]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{\d{1,3}\}|./gs;

/** Drops a regular expression's `+`, `\b` and `anchors`, and raises its counts. It starts at `offset` in its file. */
export function patternChanges(pattern: string, offset: number, anchors: string[]): Change[] {
  const dropped = ['+', '\\b', ...anchors];
  return [...pattern.matchAll(PATTERN_TOKEN)].flatMap(({ 0: token, index }) => {
    const span = { start: offset + index, end: offset + index + token.length };
    if (/^\{\d+\}$/.test(token)) return { ...span, text: `{${Number(token.slice(1, -1)) + 1}}` };
    return dropped.includes(token) ? { ...span, text: '' } : [];
  });
}
