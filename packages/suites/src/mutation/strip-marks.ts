import type { Node } from '@babel/types';
import { childrenOf, parseJavaScript, spanOf } from './javascript-syntax.ts';

const TEST_FIELDS = ['prompt', 'steps', 'checks', 'solutions'];

function keyOf(node: Node): string | undefined {
  if (node.type !== 'ObjectProperty' || node.computed) return undefined;
  if (node.key.type === 'StringLiteral') return node.key.value;
  return node.key.type === 'Identifier' ? node.key.name : undefined;
}

/** Gives the bundle that the suite would have had without its tests' `equivalentMutants`. The bundle has no spaces. */
export function stripMarks(bundle: string): string {
  const top = parseJavaScript(bundle);
  const marks: Node[] = [];
  const pending = top ? [top] : [];
  for (const node of pending) {
    const children = childrenOf(node);
    const isTest =
      node.type === 'ObjectExpression' &&
      children.some((child) => child.type === 'SpreadElement' || TEST_FIELDS.includes(keyOf(child) ?? ''));
    for (const child of children) (isTest && keyOf(child) === 'equivalentMutants' ? marks : pending).push(child);
  }
  let [stripped, copiedTo] = ['', 0];
  for (const { start, end } of marks.map(spanOf).sort((a, b) => a.start - b.start)) {
    const isLast = bundle[end] !== ',';
    stripped += bundle.slice(copiedTo, isLast ? start - 1 : start);
    copiedTo = isLast ? end : end + 1;
  }
  return stripped + bundle.slice(copiedTo);
}
