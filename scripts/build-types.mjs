// Writes the declarations that users' programs and suites are checked against into packages/cli/dist/types.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const out = join(root, 'packages/cli/dist/types');
execFileSync(join(root, 'node_modules/.bin/tsc'), ['-p', join(root, 'tsconfig.types.json')], { stdio: 'inherit' });

// A workspace's name would lead back to its source.
for (const name of readdirSync(out, { recursive: true }).filter((file) => file.endsWith('.d.ts'))) {
  const file = join(out, name);
  const pathTo = (workspace) => `'./${relative(dirname(file), join(out, workspace, 'src/index.js'))}'`;
  writeFileSync(
    file,
    readFileSync(file, 'utf8').replace(/['"]@evalfarm\/(\w+)['"]/g, (_, workspace) => pathTo(workspace)),
  );
}
