import { expect, test } from 'vitest';
import { baseImagesOf } from './base-images.ts';

const namesIn = (lines: string[], options = {}): string[] =>
  baseImagesOf(lines.join('\r\n'), options).map(({ name, platform }) => [name, platform].join(' ').trim());

const STAGES = [
  '# FROM commented',
  'from python:3.12 as Build',
  'FROM \\',
  '  host:5000/a/b@sha256:0f',
  'FROM unused AS spare',
  'FROM scratch',
  'FROM build AS last',
  'COPY --chown=1 --from=1 /a /a',
  'COPY --from=3 /a /a',
  'COPY --from=tools:1 /a /a',
  'RUN --mount=type=bind,from=mounted,target=/m echo \\',
  'FROM continued',
  'RUN cat <<END',
  'FROM quoted',
  'END',
];

test('base images are those that the target reads, and are no stage', () => {
  expect(namesIn(STAGES)).toEqual(['tools:1', 'mounted', 'python:3.12', 'host:5000/a/b@sha256:0f']);
  expect(baseImagesOf(STAGES.join('\n')).filter(({ isFoundation }) => isFoundation)).toMatchObject([
    { name: 'python:3.12' },
  ]);
  expect(namesIn(STAGES, { target: 'Spare' })).toEqual(['unused']);
  expect(namesIn(STAGES, { buildsEveryStage: true })).toContain('unused');
});

test('variables in FROM get their values', () => {
  const lines = [
    'ARG A=a B="b"',
    'ARG GIVEN=default',
    'ARG JOINED=$A-@{B}',
    'FROM $JOINED:$GIVEN',
    'ARG A=later',
    'FROM --platform=$BUILDPLATFORM @{UNSET:-@{A}}@{B:+x}@{UNDECLARED}',
    'FROM @{A%b}',
  ].map((line) => line.replaceAll('@', '$'));
  const options = {
    args: { GIVEN: '1', UNDECLARED: 'u' },
    platformArgs: { BUILDPLATFORM: 'linux/arm64' },
    buildsEveryStage: true,
  };
  expect(namesIn(lines, options)).toEqual(['a-b:1', 'ax linux/arm64', expect.stringContaining('$')]);
});
