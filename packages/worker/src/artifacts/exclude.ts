// The patterns of GNU tar's --exclude.

const TOKEN = /\\.|\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|./gsu;
const CLASSES: Record<string, string> = {
  alnum: 'a-zA-Z0-9',
  alpha: 'a-zA-Z',
  blank: ' \\t',
  digit: '0-9',
  lower: 'a-z',
  space: '\\s',
  upper: 'A-Z',
  xdigit: '0-9a-fA-F',
};

/** Tests a path inside a folder. A pattern matches any run of its names, and `*` matches slashes too. */
export function excludedBy(patterns: string[] = []): (path: string) => boolean {
  const compiled = patterns.map(piecesOf);
  return (path) => compiled.some((pieces) => matchesInOrder(pieces, `./${path}`));
}

/** An expression for each part between stars. A single one with stars would take too long on a name that an agent made. */
function piecesOf(pattern: string): RegExp[] {
  const sources = ['(?:^|/)'];
  for (const token of pattern.match(TOKEN) ?? []) {
    if (token === '*') sources.push('');
    else sources[sources.length - 1] += sourceOf(token);
  }
  sources[sources.length - 1] += '(?:/|$)';
  return sources.map((source) => new RegExp(source, 'gs'));
}

function sourceOf(token: string): string {
  if (token === '?') return '.';
  const [, negation, members] = /^\[([!^]?)(.+)\]$/s.exec(token) ?? [];
  if (!members) return token.replace(/^\\(?=.)/s, '').replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const escaped = members.replace(/\[:(\w+):\]|(.)-(.)|./gs, (member, name, from, to) => {
    if (name) return CLASSES[name] ?? '';
    if (from) return from <= to ? `${escapeMember(from)}-${escapeMember(to)}` : '';
    return escapeMember(member);
  });
  return `[${negation && '^'}${escaped}]`;
}

function escapeMember(character: string): string {
  return character.replace(/[\\\]^-]/, '\\$&');
}

function matchesInOrder(pieces: RegExp[], text: string): boolean {
  let position = 0;
  return pieces.every((piece) => {
    piece.lastIndex = position;
    const matches = piece.test(text);
    position = piece.lastIndex;
    return matches;
  });
}
