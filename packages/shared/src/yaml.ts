import { Document, isPair, isSeq, parseDocument, visit } from 'yaml';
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

/** Text that a terminal would act on, or that would not be read back as it is. It is written with escapes. */
const UNSAFE = /[^\P{Cc}\n\t]|[\u2028-\u202e\u2066-\u2069\ufeff]/gu;

/** YAML that `parseYaml` reads back as `value`, and that is safe to print. */
export function toYaml(value: unknown): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_role, node) {
      // Spaces at either end are hard to see in a block of lines, and an editor may trim them. A plain << is a merge.
      if (typeof node.value === 'string' && (node.value.search(UNSAFE) >= 0 || /^<<$|^\s|[ \t]\n*$/.test(node.value)))
        node.type = 'QUOTE_DOUBLE';
    },
  });
  return document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true })
    .replace(UNSAFE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
