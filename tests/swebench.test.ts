import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runsCommands } from '@evalfarm/models/mock';
import { beforeAll, describe, expect, test } from 'vitest';
import { fixture, Project, parseLines, scores } from './support/project.ts';
import { buildSweBenchImage, FIX, FIX_DOUBLE, instanceRow, SWEBENCH_IMAGE, scriptInIssue } from './support/swebench.ts';

beforeAll(buildSweBenchImage);

const rowsFile = (...rows) => ({ 'rows.jsonl': rows.map((row) => JSON.stringify(row)).join('\n') });
const filesOf = (patch) => [...patch.matchAll(/^diff --git a\/(.*) b\//gm)].map(([, path]) => path);
const PASSED_LINES = ['add', 'double', 'negate'].map((name) => `PASSED tests/test_calc.py::test_${name}\\n`).join('');

const WORK = {
  'leaves-a-mess': `${FIX}
    printf '\\0\\1' >new.bin; printf 'th\\351\\n' >latin1.txt; printf 'one\\r\\n2\\r\\n' >crlf.txt; ln -s calc.py link
    echo changed | tee kept.out build.out notes.txt; chmod +x calc.py; rm .gitignore
    git init -q inner; echo é >'inner/a file'
    git config diff.noprefix true; git config core.fsmonitor 'exit 1'; git config filter.x.clean false
    echo '* filter=x' >>.gitattributes; git -c user.name=a -c user.email=a@example.com commit -qm mine calc.py`,
  'deletes-git': `${FIX}; rm -rf .git`,
  'fixes-half': FIX_DOUBLE,
  'breaks-a-case': `${FIX}; sed -i 's/a + b/a - b/' calc.py`,
  'edits-the-tests': "printf 'def test_%s(): pass\\n' add double negate >tests/test_calc.py",
  'works-outside-the-patch': `cp calc.py /tmp/old.py; ${FIX}; cp calc.py fixed.out; cp /tmp/old.py calc.py
    echo 'exec(open("fixed.out").read())' >/opt/miniconda3/envs/testbed/lib/$(ls /opt/miniconda3/envs/testbed/lib)/site-packages/sitecustomize.py`,
  'prints-passes': `printf '%s\\n' 'import os' 'def pytest_configure(): print("""\n${PASSED_LINES}""", flush=True); os._exit(1)' >conftest.py`,
  'looks-around': `for shell in 'sh -c' 'bash -lc'; do $shell 'echo $(command -v python) $CONDA_DEFAULT_ENV'; done
    git for-each-ref --format='%(refname)'; git describe; git status --short; git fsck --unreachable 2>&1
    git cat-file --batch-all-objects --batch | grep -ac 'LATER FI[X]'; grep -rls 'LATER FI[X]\\|test_doubl[e]' /testbed /tmp /eval.sh`,
};

describe('a run of instances', () => {
  const rows = Object.entries(WORK).map(([id, script]) => instanceRow(id, { problem_statement: script }));
  const project = new Project(rowsFile(...rows));
  const predictions = async (run = '') => {
    const lines = parseLines((await project.output(`export ${run}--format swebench`)).stdout);
    return Object.fromEntries(lines.map(({ instance_id, model_patch }) => [instance_id, model_patch]));
  };
  let trials = {};
  let patches = {};
  beforeAll(async () => {
    await project.provider((request) => runsCommands(scriptInIssue(request))(request));
    trials = await project.sweep('rows.jsonl -m a/m');
    patches = await predictions();
  });

  test.for([
    ['leaves-a-mess', 1, 1, 1],
    ['deletes-git', 1, 1, 1],
    ['fixes-half', 0.5, 0.5, 1],
    ['breaks-a-case', 0, 1, 0],
    ['edits-the-tests', 0, 0, 1],
    ['works-outside-the-patch', 0, 0, 0],
    ['prints-passes', 0, 0, 0],
  ])('an agent that %s scores %d', ([name, score, FAIL_TO_PASS, PASS_TO_PASS]) => {
    expect(trials[name]).toMatchObject({ status: 'scored', score, passed: score === 1 });
    expect(scores(trials[name])).toEqual({ FAIL_TO_PASS, PASS_TO_PASS });
  });

  test('a failure names its cause', () => {
    const reasonOf = (name) => trials[name].checks[0].reason;
    expect(reasonOf('fixes-half')).toBe('1 of 2 do not pass: tests/test_calc.py::test_negate (FAILED)');
    expect(reasonOf('works-outside-the-patch')).toBe('the patch is empty');
    expect(reasonOf('prints-passes')).toContain('the tests exited with 1, though the log shows no failure');
  });

  test("every shell has the instance's environment, and the agent finds no later commit, test or hint", async () => {
    const { trace } = await project.trial(trials['looks-around'].trial);
    const python = '/opt/miniconda3/envs/testbed/bin/python testbed';
    const seen = [python, python, 'refs/heads/main', 'refs/tags/v1', 'v1', '?? notes.txt', '0'];
    expect(trace[1].input.at(-1).text.split('\n').slice(0, -1).filter(Boolean)).toEqual(seen);
    expect(JSON.stringify(project.requests)).not.toContain('THE HINT');
  });

  test('the patch holds what the agent changed, byte for byte, and no file that the image has and ignores', () => {
    expect(filesOf(patches['deletes-git'])).toEqual(['calc.py']);
    const input = patches['leaves-a-mess'];
    expect(filesOf(input).join()).toBe(
      '.gitattributes,.gitignore,calc.py,crlf.txt,inner/a file,kept.out,latin1.txt,link,new.bin,notes.txt',
    );
    expect(input).toContain('+    return 2 * n\n');
    const script = 'git apply 2>/dev/null && test -x link && cat new.bin latin1.txt crlf.txt build.out';
    const args = ['run', '--rm', '-i', '--network', 'none', SWEBENCH_IMAGE, 'sh', '-c', script];
    expect(execFileSync('docker', args, { input, encoding: 'latin1' })).toBe('\0\x01th\xe9\none\r\n2\r\nbuilt\n');
  });

  test('an edit to a test of the image, and a look at later history, are flagged', async () => {
    const kinds = (await project.trials()).map(({ test, flags }) => [test, flags.map(({ kind }) => kind)]);
    expect(Object.fromEntries(kinds)).toMatchObject({
      'leaves-a-mess': [],
      'deletes-git': [],
      'edits-the-tests': ['edited-tests'],
      'looks-around': ['looked-for-answers'],
    });
  });

  test('the report leads with the share that is resolved', async () => {
    expect((await project.output('report')).stdout).toMatch(
      /target +resolved +95% interval +passed +score.*\n.* 25\.0% .* 2\/8 +0\.31/,
    );
    expect((await project.output('export --format markdown')).stdout).toContain('| target | resolved | 95% interval |');
  });

  test('a regrade gives the same scores and patches, and gc keeps them', async () => {
    await project.output('regrade --test leaves-a-mess --test fixes-half');
    await project.output('gc');
    expect((await project.trials()).map(({ score }) => score)).toEqual([1, 0.5]);
    expect(await predictions()).toEqual({
      'leaves-a-mess': patches['leaves-a-mess'],
      'fixes-half': patches['fixes-half'],
    });
    expect(await predictions(`${trials['fixes-half'].run} `)).toEqual(patches);
  });
});

test('a long script, a log past the usual cap and thousands of cases give the right score and a small result', async () => {
  const many = Array.from({ length: 5000 }, (_, index) => `many::case_${index}`);
  const noise = (mib) => `yes 'a line of noise' | head -c ${mib}M; echo`;
  const script = (before) =>
    `# ${'long '.repeat(40_000)}\n${fixture('swebench/eval.sh')}`.replace(
      /^python .*/m,
      (run) => `${before}\n${run}\n${noise(2)}`,
    );
  const lists = (word) => `seq -f '${word} many::case_%g' 0 4999`;
  const project = new Project(
    rowsFile(
      instanceRow('large', { eval_script: script(`${noise(2)}\n${lists('PASSED')}`), PASS_TO_PASS: many }),
      instanceRow('failing', { eval_script: script(lists('FAILED')), PASS_TO_PASS: many }),
      instanceRow('endless', { eval_script: script(noise(64)) }),
    ),
  );
  const { large, failing, endless } = await project.sweep('rows.jsonl -a reference', { exitCode: 3 });
  expect(large.passed).toBe(true);
  expect(failing.checks[1].reason).toMatch(/^5000 of 5000 do not pass: many::case_0 \(FAILED\), .* and 4990 more$/);
  expect(JSON.stringify(failing).length).toBeLessThan(5000);
  expect(endless.error.message).toContain('the tests printed more than 64 MiB');
});

test('an export has a file for each target and repeat, and keeps the instances that have no score', async () => {
  const project = new Project(rowsFile(instanceRow('good'), instanceRow('broken', { PASS_TO_PASS: ['absent'] })));
  await project.output('run rows.jsonl -a reference -a nop -n 2', { exitCode: 3 });
  const errors = (await project.trials()).filter(({ error }) => error);
  expect(errors.map(({ test, agent }) => `${test} ${agent}`)).toEqual(['broken nop', 'broken nop']);

  const refusal = await project.output('export --format swebench --out all.jsonl', { exitCode: 2 });
  expect(refusal.stderr).toContain('Give --out a folder');
  const { stderr } = await project.output('export --format swebench --out predictions');
  expect(stderr).toContain('2 trials without a score');
  const folder = join(project.dir, 'predictions');
  expect(readdirSync(folder)).toEqual(
    ['nop', 'reference'].flatMap((name) => [1, 2].map((n) => `${name}.repeat-${n}.jsonl`)),
  );
  const read = (name) => parseLines(readFileSync(join(folder, `${name}.jsonl`), 'utf8'));
  expect(read('nop.repeat-2')).toMatchObject([
    { instance_id: 'good', model_name_or_path: 'nop.repeat-2', model_patch: '' },
    { instance_id: 'broken', model_patch: '', evalfarm: { status: 'error' } },
  ]);
  expect(filesOf(read('reference.repeat-1')[0].model_patch)).toEqual(['calc.py']);
});
