import { expect, test } from 'vitest';
import { assertCanBuild, type Builder } from './builder.ts';
import { frontendOf, prefixShellCommands, withoutFrontend } from './dockerfile.ts';

test.each([
  'FROM a\nRUN @one\n  run @two',
  Buffer.from('\ufeffFROM a\nRUN @one').toString('latin1'),
  'FROM a\r\nRUN @\\\r\n  one \\\r\n# comment\r\n\r\nRUN two\r\nRUN @three\r\n',
  'FROM a\nRUN ["one", \\\n "two"]\nRUN @[ -f x ] && y\nRUNNER x\nONBUILD RUN x',
  'FROM a\nRUN --mount=target="/a b" @z\nRUN --network=none \\\n --mount=a,\\\nb @\\\n z\nRUN --network=none ["z"]',
  '# escape=`\nFROM a\nRUN @one \\\nRUN @two `\nRUN three',
  'FROM a AS b\nSHELL ["python3", "-c"]\nRUN one\nFROM b\nRUN two\nSHELL ["/bin/bash", "-c"]\nRUN @three\nFROM a\nRUN @four',
  'FROM a\nRUN @cat <<A >a && cat <<-"B"\nRUN one \\\nA\nRUN two\n\tB\nCOPY <<C /c\nRUN three\nC\nRUN @four',
  'FROM a\nRUN <<A\n@one\nA\nRUN <<B\n#!/usr/bin/env bash\n@two\nB\nRUN <<C\n#!/usr/bin/python3\nthree\nC\nRUN <<D\nD\n',
  'FROM a\nRUN @echo $((1 << 2)) "<<A" && cat <<<B\nRUN @one',
])('only commands of a POSIX shell get the prefix: %j', (marked) => {
  expect(prefixShellCommands(marked.replaceAll('@', ''), 'P;')).toBe(marked.replaceAll('@', 'P; '));
});

test("a flag goes after the RUN's own", () => {
  expect(prefixShellCommands('FROM a\nRUN --a one\nRUN <<A\ntwo\nA', 'P;', '--f')).toBe(
    'FROM a\nRUN --a --f P; one\nRUN --f <<A\nP; two\nA',
  );
});

test('only a directive names a frontend', () => {
  const dockerfile = '# syntax=docker/dockerfile:1\r\n# escape=`\r\nFROM a\n# syntax=other\n';
  expect(frontendOf(dockerfile)).toBe('docker/dockerfile:1');
  expect(withoutFrontend(dockerfile)).toBe('# escape=`\r\n#\nFROM a\n# syntax=other\n');
  expect(frontendOf(withoutFrontend(dockerfile))).toBeUndefined();
});

test.each<[Builder['name'], string, string | undefined]>([
  ['the classic builder', 'FROM a\n\nRUN cat >a <<A\nA', 'line 3 of its Dockerfile has a heredoc, which needs more'],
  ['the classic builder', 'FROM a\nRUN cat << A >a\nA', 'a heredoc'],
  ['the classic builder', 'FROM a\nCOPY --from=b --exclude=*.md . .', 'COPY --exclude'],
  ['the classic builder', '# syntax=own/frontend\nFROM a', 'syntax=own/frontend'],
  [
    'the classic builder',
    '# syntax=docker/dockerfile:1.7\nFROM a\nCOPY --chown=1 a a\nRUN echo "<<A" $((1<<2))',
    undefined,
  ],
  ['BuildKit', 'FROM a\nCOPY <<A /a\nA', 'a heredoc'],
  ['BuildKit', 'FROM a\nCOPY --chmod=755 a a', undefined],
  ['BuildKit', '# syntax=docker/dockerfile:1\nFROM a\nCOPY <<A /a\nA', undefined],
])('%s without heredocs, and %j', (name, dockerfile, refusal) => {
  const check = expect(() => assertCanBuild({ name, lacksHeredocs: 'more' }, dockerfile));
  if (refusal) check.toThrow(refusal);
  else check.not.toThrow();
});
