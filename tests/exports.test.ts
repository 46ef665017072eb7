import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { marked } from 'marked';
import { beforeAll, describe, expect, test } from 'vitest';
import { defaultImage } from './services/engine.ts';
import { commands, obeysPrompt, Project } from './support/project.ts';

describe('an answer that looks like code', () => {
  const HOSTILE = '=1+1 <script>alert(1)</script> ]]> a|b \\| `c` [d](http://x) @e \u001b[2J\u0000 & "q"';
  let project: Project;
  beforeAll(async () => {
    const checks = { '=check': ({ answer }) => ({ score: 0, reason: answer }) };
    project = new Project().suite({
      name: 't',
      tags: ['line\u2028break'],
      prompt: commands('echo one', 'echo two'),
      checks,
    });
    await project.provider(async (request) => (request.toolResults < 2 ? obeysPrompt(request) : { text: HOSTILE }));
    await project.output('run s -m o/m -m a/m -a builtin -a nop');
  });
  const exportAs = async (format) => (await project.output(`export --format ${format}`)).stdout;
  const SHOWN = HOSTILE.replace('\u001b', '\\u001b').replace('\u0000', '\\u0000');

  test('stays text in CSV', async () => {
    expect(parse(await exportAs('csv'), { columns: true })[0]).toMatchObject({
      model: 'o/m',
      score: '0',
      passed: 'false',
      failedChecks: `'=check: ${SHOWN}`,
    });
  });

  test('stays text in XML', async () => {
    const read =
      'import sys, json, xml.etree.ElementTree as t; r = t.parse(sys.stdin.buffer).getroot(); print(json.dumps([r.attrib, r.find(".//failure").text]))';
    const parsed = execFileSync(
      'docker',
      ['run', '-i', '--rm', '--network', 'none', defaultImage(), 'python3', '-c', read],
      { input: await exportAs('junit'), stdio: 'pipe' },
    );
    expect(JSON.parse(parsed)).toEqual([
      expect.objectContaining({ tests: '3', failures: '3', errors: '0' }),
      `=check: ${SHOWN}`,
    ]);
  });

  test('stays text in Markdown', async () => {
    const [, failures] = marked.lexer(await exportAs('markdown')).filter(({ type }) => type === 'table');
    expect(failures.rows[0].at(-1).tokens).toMatchObject([{ type: 'codespan', text: SHOWN.replace('\\|', '\\ |') }]);
  });

  test.each(['report', 'show 1', 'audit', 'report --by check'])(
    'stays text in the terminal, for %s',
    async (command) => {
      const { stdout } = await project.output(command);
      expect([stdout.includes('=check'), stdout.includes('\u001b'), stdout.includes('\0')]).toEqual([
        true,
        false,
        false,
      ]);
    },
  );

  test('comes back whole from JSON Lines, and a second import adds nothing', async () => {
    expect(await exportAs('jsonl')).toContain('\\u2028');
    project.write({ 'run.jsonl': await exportAs('jsonl'), 'run.csv': await exportAs('csv') });
    expect(await project.json('import run.jsonl --store other')).toMatchObject({ trials: 3 });
    expect((await project.output('export --store other')).stdout).toBe(await exportAs('jsonl'));
    // Only a bundle says who started a run, and how.
    const unknown = { command: null, startedBy: null };
    expect(await project.json('report --store other')).toEqual({ ...(await project.json('report')), ...unknown });
    for (const args of ['run.jsonl', 'run.jsonl --store other', 'run.csv --store other'])
      expect(await project.json(`import ${args}`)).toMatchObject({ runs: [], trials: 0 });
    expect(await project.json('import run.csv --store third')).toMatchObject({ trials: 3, models: 2 });
    expect((await project.output('regrade --store other', { exitCode: 2 })).stderr).toContain('was imported');
  });

  test('is in the ATIF trajectory, where each result follows its call', async () => {
    await project.output('export --format atif --out atif');
    const [first, , nop] = readdirSync(join(project.dir, 'atif')).map((file) =>
      JSON.parse(readFileSync(join(project.dir, 'atif', file), 'utf8')),
    );
    expect(first.steps.map(({ source }) => source)).toEqual(['system', 'user', 'agent', 'agent', 'agent']);
    const [
      {
        tool_calls: [call],
        observation,
      },
      ,
      last,
    ] = first.steps.slice(2);
    expect([call.arguments, observation.results, last.message]).toEqual([
      { command: 'echo one' },
      [{ source_call_id: call.tool_call_id, content: expect.stringContaining('one') }],
      HOSTILE,
    ]);
    expect(nop.steps).toMatchObject([{ source: 'user' }, { source: 'agent', llm_call_count: 0 }]);
  });
});
