import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findEndpoint } from './endpoint.ts';

test('a config that cannot be read means the usual socket', () => {
  const folder = mkdtempSync(join(tmpdir(), 'docker-config-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  // Root can read any file, but not a folder.
  mkdirSync(join(folder, 'config.json'));
  expect(findEndpoint({ DOCKER_CONFIG: folder })).toEqual({});
});
