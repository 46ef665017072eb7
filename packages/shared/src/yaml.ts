import { isPair, isSeq, parseDocument, visit } from 'yaml';
import { UserError } from './errors.ts';
import { messageOf } from './text.ts';

/** `isText` gets a value and the keys that lead to it. If it returns true, the value stays a string, as written. */
export function parseYaml(text: string, place: string, isText?: (keys: string[], value: unknown) => boolean): unknown {
  try {
    const document = parseDocument(text, { merge: true });
    if (document.errors[0]) throw document.errors[0];
    visit(document, {
      Alias(_role, alias, path) {
        if (path.some((parent) => 'anchor' in parent && parent.anchor === alias.source))
          throw new Error(`*${alias.source} stands inside its own anchor`);
      },
      Scalar(role, node, path) {
        if (role === 'key' || node.value === null || typeof node.value === 'string') return;
        const keys = path.flatMap((parent) => (isPair(parent) ? String(parent.key) : isSeq(parent) ? '-' : []));
        if (isText?.(keys, node.value)) node.value = node.source;
      },
    });
    return document.toJS({ maxAliasCount: 10_000 });
  } catch (error) {
    throw new UserError(`${place}: ${messageOf(error).trim()}`);
  }
}
