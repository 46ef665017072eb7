// The rules of docs/architecture.md that the linter's rules on imports cannot express.
import { readdirSync, readFileSync } from 'node:fs';
import { productPath } from '@evalfarm/shared';
import { expect, test } from 'vitest';

const sources = readdirSync(productPath('packages')).flatMap((name) =>
  readdirSync(productPath(`packages/${name}/src`), { recursive: true })
    .filter((file) => /(?<!\.test)\.tsx?$/.test(file))
    .map((file) => ({
      path: `${name}/${file}`,
      text: readFileSync(productPath(`packages/${name}/src/${file}`), 'utf8'),
    })),
);

function filesWith(pattern) {
  return sources.filter(({ text }) => pattern.test(text)).map(({ path }) => path);
}

test('all SQL is in the store', () => {
  const files = filesWith(/better-sqlite3|\.sql[(<]|\b(SELECT .* FROM|INSERT INTO|DELETE FROM|UPDATE \w+ SET)\b/);
  expect(files).toContain('results/store/trials.ts');
  expect(files.filter((path) => !path.startsWith('results/store/'))).toEqual([]);
});

test('only the CLI and the entry points of other processes print or exit', () => {
  const files = filesWith(/\bconsole\.\w+\(|\bprocess\.(exit|exitCode|stdout|stderr)\b/);
  expect(files.filter((path) => !path.startsWith('cli/')).sort()).toEqual([
    'api/local-farm/process.ts',
    'worker/guest/bridge.ts',
    'worker/guest/http-bridge.ts',
    'worker/guest/relay/main.ts',
  ]);
});

test('the dashboard imports only types from results', () => {
  const inDashboard = (pattern) => filesWith(pattern).filter((path) => path.startsWith('dashboard/'));
  expect(inDashboard(/^import type [^;]*'@evalfarm\/results/m)).not.toEqual([]);
  expect(inDashboard(/^import (?!type )[^;]*'@evalfarm\/results/m)).toEqual([]);
});
