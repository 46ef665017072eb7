import { formatBytes, linesOf, MAX, messageOf, parseYaml, UserError } from '@evalfarm/shared';
import { assertTestCountAllowed, type Contents, contentsOf, PIECE_BYTES, rowsOf } from './entries.ts';

/** Fields that stay text as written. YAML would read 1.10, 007 or true as a number or boolean, and change the test. */
const TEXT_FIELDS =
  /^(name|id|prompt|run|stdin|equals|contains|matches|question|expected|from|to|reference|setup|install|command)$/i;
const TEXT_COLLECTIONS = /^(files|hidden|lines|tags|env|args|right|wrong)$/;

function isText(keys: string[]): boolean {
  if (keys.at(-1) === 'json' || keys.some((key, index) => key === 'json' && keys[index - 2] === 'checks')) return false;
  return TEXT_FIELDS.test(keys.at(-1) ?? '') || (TEXT_COLLECTIONS.test(keys.at(-2) ?? '') && keys.at(-3) !== 'checks');
}

const NO_CONTENT = /^(\s*(#|$)|%|---\s*(#|$))/;
const LIST_KEY = /^["']?(cases|tests)["']?\s*:\s*(#|$)/;
const ITEM = /^( *)-(\s|$)/;
/** These two also match some plain text. */
const ANCHORS = /(?<=(?:^|[\s[{,:])&)[^\s[\]{},]+/g;
const ALIASES = /(?<=(?:^|[\s[{,:])\*)[^\s[\]{},]+/g;

/** Whole items of a list. `line` is the number of their first line. */
interface Span {
  start: number;
  end: number;
  line: number;
}

/** A list whose items each begin a line with "-". No other line can look the same, so it can be cut there unparsed. */
interface BlockList {
  /** Undefined if the list is the whole document. */
  key: string | undefined;
  /** The last one also holds whatever follows the list. */
  pieces: Span[];
  /** The items that may define each anchor. */
  anchors: Map<string, Span[]>;
}

export function readYaml(bytes: Buffer, file: string, pieceBytes = PIECE_BYTES): Contents {
  const list = cutList(bytes, file, pieceBytes);
  if (!list || list.pieces.length === 1) {
    if (holdsCases(bytes)) assertParsable(bytes.length, file);
    return contentsOf(parseYaml(bytes.toString(), file, isText), file);
  }
  if (list.key !== 'tests') return { rows: rowsOf(casesOf(bytes, list, file), file) };
  const parsed = list.pieces.map((piece) => parsePiece(bytes, list, piece, file));
  return contentsOf({ ...parsed.at(-1)?.document, tests: parsed.flatMap(({ items }) => items) }, file);
}

function* casesOf(bytes: Buffer, list: BlockList, file: string): Generator<unknown[]> {
  for (const piece of list.pieces) yield parsePiece(bytes, list, piece, file).items;
}

function holdsCases(bytes: Buffer): boolean {
  let isFirst = true;
  for (const { text } of linesOf(bytes)) {
    if (NO_CONTENT.test(text)) continue;
    if (/^(\{\s*)?["']?cases["']?\s*:/.test(text) || (isFirst && /^(---)?\s*(\[|- )/.test(text))) return true;
    isFirst = false;
  }
  return false;
}

function assertParsable(bytes: number, place: string): void {
  if (bytes > MAX.yamlPieceBytes)
    throw new UserError(
      `${place} has over ${formatBytes(MAX.yamlPieceBytes)} of YAML that cannot be read case by case. Begin each case on a new line with "- " and use few anchors, or save the cases as JSON Lines.`,
    );
}

function cutList(bytes: Buffer, file: string, pieceBytes: number): BlockList | undefined {
  const list: BlockList = { key: undefined, pieces: [], anchors: new Map() };
  let [mayBegin, indent, count] = [true, -1, 0];
  let item: Span | undefined;
  for (const { text, start, number: line } of linesOf(bytes)) {
    const dash = ITEM.exec(text)?.[1]?.length;
    if (!item && (dash === undefined || !mayBegin)) {
      // All that comes before the list is parsed again with each piece.
      if (start > 4 * PIECE_BYTES) return undefined;
      if (NO_CONTENT.test(text)) continue;
      list.key = LIST_KEY.exec(text)?.[1];
      mayBegin = list.key !== undefined;
      continue;
    }
    if (!item || dash === indent) {
      assertTestCountAllowed(++count, file);
      indent = dash as number;
      if (item) item.end = start;
      item = { start, end: bytes.length, line };
      const piece = list.pieces.at(-1);
      if (!piece || start - piece.start >= pieceBytes) {
        if (piece) piece.end = start;
        list.pieces.push({ ...item });
      }
    } else if (!/^\s*(#|$)/.test(text) && text.search(/[^ ]/) <= indent) break;
    for (const name of (text.includes('&') && text.match(ANCHORS)) || [])
      if (!list.anchors.get(name)?.push(item)) list.anchors.set(name, [item]);
  }
  return item && list;
}

/** Parses a piece behind the start of the file and, if it has aliases, behind the items that define their anchors. */
function parsePiece(bytes: Buffer, list: BlockList, piece: Span, file: string): { document: object; items: unknown[] } {
  const head = bytes.toString('utf8', 0, list.pieces[0]?.start);
  const parseBehind = (earlier: Span[]): ReturnType<typeof parsePiece> => {
    const before = head + earlier.map((item) => textOf(bytes, item)).join('');
    if (list.key !== 'tests') assertParsable(before.length + piece.end - piece.start, `${file}, line ${piece.line}`);
    try {
      const document = parseYaml(before + textOf(bytes, piece), file, isText) as Record<string, unknown>;
      return { document, items: ((list.key ? document[list.key] : document) as unknown[]).slice(earlier.length) };
    } catch (error) {
      const ownFirstLine = before.split('\n').length;
      const inFile = (line: number): number => (line < ownFirstLine ? line : line - ownFirstLine + piece.line);
      throw new UserError(messageOf(error).replace(/(?<= at line )\d+/, (line) => `${inFile(Number(line))}`));
    }
  };
  try {
    // Questions about C are full of "&x" and "*x", so only the parser can tell that a piece has an alias.
    if (!head.match(ANCHORS)?.some((name) => list.anchors.has(name))) return parseBehind([]);
  } catch {
    // If an alias was not the cause, the next try throws the same error.
  }
  return parseBehind(anchorsFor(bytes, list, piece));
}

function anchorsFor(bytes: Buffer, { anchors }: BlockList, piece: Span): Span[] {
  const needed = new Set([piece]);
  for (const span of needed)
    for (const name of new Set(textOf(bytes, span).match(ALIASES)))
      for (const item of anchors.get(name) ?? []) if (item.start < span.start) needed.add(item);
  return [...needed].slice(1).sort((a, b) => a.start - b.start);
}

function textOf(bytes: Buffer, { start, end }: Span): string {
  return bytes.toString('utf8', start, end);
}
