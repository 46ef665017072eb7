import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { productPath } from '@evalfarm/shared';
import { expect, test } from 'vitest';
import { Project } from './support/project.ts';

/** Run ids and times differ from run to run, and so do the widths of their columns. */
function comparable(output) {
  return output
    .replace(/\d{8}-\d{6}-\w{4}/g, 'RUN')
    .replace(/^time .*/gm, 'time TIME')
    .replace(/(?<= {2})\d[\d.]*(ms|s|m( ?\d+s)?)$/gm, 'TIME')
    .replace(/(?<=\S) +/g, ' ');
}

test('following the tutorial prints what it shows', async () => {
  const tutorial = readFileSync(productPath('docs/tutorial.md'), 'utf8');
  const project = new Project();
  const commands = [];
  // A file's name is the last thing before its block.
  for (const [, file, kind, body] of tutorial.matchAll(/(?:`([^`\n]+)`:\n\n)?^```(\w+)\n(.*?)^```/gms)) {
    if (kind === 'yaml') project.write({ [file]: body });
    if (kind === 'diff') {
      const [before, after] = body.split('\n').map((line) => line.slice(1));
      project.write({ [file]: readFileSync(join(project.dir, file), 'utf8').replace(before, after) });
    }
    if (kind === 'console') {
      const [, command, shown] = /^\$ evalfarm (.*?)\n(.*)/s.exec(body);
      expect(comparable((await project.output(command)).stdout), command).toBe(comparable(shown));
      commands.push(command.split(' ')[0]);
    }
  }
  expect(commands).toEqual(['validate', 'run', 'show', 'audit', 'regrade', 'run']);
});
