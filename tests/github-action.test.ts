import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { parseYaml, productPath } from '@evalfarm/shared';
import { expect, onTestFinished, test } from 'vitest';
import { runProgram } from './services/engine.ts';
import { Project } from './support/project.ts';
import { smokeTests } from './support/work.ts';

test('the Action runs the smoke tests three times, writes the job summary, and keeps one comment current', async () => {
  const comments = Array.from({ length: 100 }, (_, id) => ({ id, body: "somebody's" }));
  const github = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://github');
    const [route, page] = [`${request.method} ${pathname}`, Number(searchParams.get('page'))];
    if (request.headers.authorization !== 'Bearer token') return response.writeHead(403).end();
    if (route === 'GET /repos/o/r/issues/7/comments')
      return response.end(JSON.stringify(comments.slice(100 * (page - 1), 100 * page)));
    if (route === 'POST /repos/o/r/issues/7/comments') comments.push({ id: comments.length, ...(await json(request)) });
    else Object.assign(comments[/^PATCH \/repos\/o\/r\/issues\/comments\/(\d+)$/.exec(route)[1]], await json(request));
    response.end('{}');
  });
  await once(github.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => github.close());

  const project = new Project({ 'event.json': '{ "pull_request": { "number": 7 } }' }).suite(
    ...smokeTests('echo 1 > out'),
  );
  const { inputs, runs } = parseYaml(readFileSync(productPath('action.yml'), 'utf8'), 'action.yml');
  // As the runner does it: the inputs and their defaults go into the step's variables.
  async function step(given) {
    const values = { suites: 's', agents: 'reference', 'github-token': 'token', ...given };
    const fill = (template) =>
      template.replace(/\$\{\{ inputs\.(\S+) \}\}/, (_, name) => values[name] ?? inputs[name].default ?? '');
    const env = {
      ...project.env,
      ...Object.fromEntries(Object.entries(runs.steps[1].env).map(([name, template]) => [name, fill(template)])),
      GITHUB_ACTION_PATH: productPath('.'),
      GITHUB_API_URL: `http://127.0.0.1:${github.address().port}`,
      GITHUB_REPOSITORY: 'o/r',
      GITHUB_EVENT_PATH: 'event.json',
      GITHUB_STEP_SUMMARY: 'summary.md',
      GITHUB_OUTPUT: 'output',
    };
    project.write({ 'summary.md': '', output: '' });
    const { code = 0, stdout } = await runProgram('bash', ['-ec', runs.steps[1].run], { cwd: project.dir, env }).catch(
      (error) => error,
    );
    const [summary, output] = ['summary.md', 'output'].map((file) => readFileSync(join(project.dir, file), 'utf8'));
    return { code, stdout, summary, output };
  }

  const first = await step({});
  expect(first).toMatchObject({
    code: 0,
    summary: expect.stringMatching(/^✅.*6 trials of 2 tests.*Every trial has a score/s),
  });
  expect(first.output).toBe(`run=${(await project.json('report')).run}\n`);
  await project.output('export --out baseline.jsonl');

  project.suite(...smokeTests('echo 2 > out'));
  const second = await step({ baseline: 'baseline.jsonl' });
  expect(second).toMatchObject({
    code: 1,
    summary: expect.stringMatching(/^❌.*it fell from 1.00 to 0.00 on 2 tests/s),
  });
  expect(comments).toHaveLength(101);
  expect(comments[100].body).toContain(second.summary.trim());

  expect(await step({ baseline: 'baseline.jsonl', repeats: '1' })).toMatchObject({
    code: 3,
    summary: expect.stringMatching(/^❓ A gate could not judge.*it fell from 1.00 to 0.00/s),
  });

  expect(await step({ suites: 'nothing', 'github-token': 'of-a-fork' })).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('::warning::The comment was not written: GitHub answered 403'),
    summary: expect.stringMatching(/could not be run\. ` Unknown suite "nothing"/),
  });

  project.suite({ name: 'untagged', prompt: 'p', checks: { c: () => true } });
  expect(await step({ agents: 'nop', repeats: '1' })).toMatchObject({
    code: 0,
    summary: expect.stringMatching(/^✅.*No test has the tag smoke, so all the tests were run.*1 trial of 1 test/s),
  });
});
