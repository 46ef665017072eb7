import { type ParserPlugin, parse } from '@babel/parser';
import type { Node } from '@babel/types';

/** Takes a script or a module. Undefined if the source has a syntax error. */
export function parseJavaScript(source: string, plugins: ParserPlugin[] = []): Node | undefined {
  try {
    return parse(source, {
      sourceType: 'unambiguous',
      allowReturnOutsideFunction: true,
      attachComment: false,
      createParenthesizedExpressions: true,
      plugins,
    }).program;
  } catch {
    return undefined;
  }
}

export function childrenOf(node: Node): Node[] {
  return Object.values(node)
    .flat()
    .filter((value) => typeof value?.type === 'string');
}

export function spanOf({ start, end }: Node): { start: number; end: number } {
  return { start: start as number, end: end as number };
}
