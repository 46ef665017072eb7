import { expect, test } from 'vitest';
import { baseImagesOf, prefixShellCommands } from './dockerfile.ts';

test('base images are those that are named outright, and are no stage', () => {
  const dockerfile = [
    '# FROM commented',
    'from python:3.12 as Build',
    'FROM \\',
    '  host:5000/a/b@sha256:0f',
    'FROM build',
    'FROM scratch',
    'FROM $EVALFARM_SANDBOX',
    'FROM --platform=linux/arm64 other AS cross',
    'FROM cross',
    'RUN echo \\',
    'FROM continued',
  ];
  expect(baseImagesOf(dockerfile.join('\r\n'))).toEqual(['python:3.12', 'host:5000/a/b@sha256:0f']);
});

test.each([
  'FROM a\nRUN @one\n  run @two',
  Buffer.from('\ufeffFROM a\nRUN @one').toString('latin1'),
  'FROM a\r\nRUN @\\\r\n  one \\\r\n# comment\r\n\r\nRUN two\r\nRUN @three\r\n',
  'FROM a\nRUN ["one", \\\n "two"]\nRUN @[ -f x ] && y\nRUN --mount=type=cache z\nRUNNER x\nONBUILD RUN x',
  '# escape=`\nFROM a\nRUN @one \\\nRUN @two `\nRUN three',
  'FROM a AS b\nSHELL ["python3", "-c"]\nRUN one\nFROM b\nRUN two\nSHELL ["/bin/bash", "-c"]\nRUN @three\nFROM a\nRUN @four',
])('only commands of a POSIX shell get the prefix: %j', (marked) => {
  expect(prefixShellCommands(marked.replaceAll('@', ''), 'P;')).toBe(marked.replaceAll('@', 'P; '));
});
