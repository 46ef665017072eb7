import { expect, test } from 'vitest';
import { defaultImage } from './services/engine.ts';
import { harborFiles } from './support/harbor-tasks.ts';
import { fixture, KEY, Project } from './support/project.ts';

const NO_NETWORK = 'network_mode = "no-network"\n';
const OFFLINE = `[environment]\n${NO_NETWORK}`;
const ENV = {
  openai: `EVAL_KEY = "\${OPENAI_API_KEY}"\nEVAL_URL = "\${OPENAI_API_BASE}"\nEVAL_MODEL = "\${EVAL_MODEL:-theirs}"`,
  anthropic: `ANTHROPIC_API_KEY = "\${ANTHROPIC_API_KEY}"`,
  gemini: `GEMINI_API_KEY = "\${GEMINI_API_KEY:-}"`,
};

/** A task whose instruction is the command that the agent `obeys` runs. */
function task(instruction, api = 'openai', more = {}) {
  return {
    'task.toml': `${OFFLINE}[verifier.env]\n${ENV[api]}`,
    'instruction.md': instruction,
    'solution/solve.sh': '#!/bin/sh\necho Paris > answer',
    'tests/test.sh': `#!/bin/sh\npython3 /tests/ask_judge.py ${api}`,
    'tests/ask_judge.py': fixture('ask_judge.py'),
    ...more,
  };
}

const CONFIG = {
  agents: { obeys: { command: 'sh -c "$EVALFARM_PROMPT"' } },
  models: { 'o/judge': { price: { input: 1e4, output: 0 } } },
  providers: { all: { protocols: ['openai-chat', 'anthropic-messages', 'gemini'] } },
};
const judges = ({ prompt }) => ({ text: prompt.includes('Paris') ? 'yes' : 'no' });
const projectWith = (tasks, script = judges) =>
  new Project(harborFiles(tasks, defaultImage())).provider(script, CONFIG);
const questions = (project) => project.requests.filter(({ prompt }) => /^(right|brief): /.test(prompt));

test('a verifier calls the judge in its own protocol, by whatever name, and never has the key', async () => {
  const tasks = Object.fromEntries(Object.keys(ENV).map((api) => [api, task('true', api)]));
  const prints = task('true', 'openai', {
    'tests/test.sh': '#!/bin/sh\nenv | grep ^EVAL_; echo 0 > /logs/verifier/reward.txt',
  });
  const separate = task('true', 'openai', {
    'task.toml': `artifacts = ["/app/answer"]\n${OFFLINE}[verifier.environment]\n${NO_NETWORK}[verifier.environment.env]\n${ENV.openai}`,
  });
  const project = await projectWith({ ...tasks, prints, separate });
  const trials = await project.sweep('tasks -a reference --judge all/judge');
  for (const name of [...Object.keys(ENV), 'separate'])
    expect(trials[name]).toMatchObject({ score: 1, checks: [{ judge: 'all/judge' }] });
  expect(new Set(questions(project).map(({ protocol, model }) => `${protocol} ${model}`))).toEqual(
    new Set(['openai-chat judge', 'anthropic-messages judge', 'gemini judge']),
  );
  expect(trials.prints.checks[0].reason).toContain('EVAL_KEY=evalfarm-placeholder');
  expect(JSON.stringify(trials)).not.toContain(KEY);
});

test('a run is refused without a judge, or with one that the verifier cannot call', async () => {
  const project = await projectWith({ t: task('true', 'anthropic') });
  const refusal = async (flags) => (await project.output(`run tasks -m o/m${flags}`, { exitCode: 2 })).stderr;
  expect(await refusal('')).toMatch(/task\.toml has a verifier that asks for a model\. Add --judge/);
  expect(await refusal(' --judge o/judge')).toContain('over anthropic-messages, and the judge speaks openai-chat');
  expect(project.requests).toEqual([]);
  expect(await project.json('run tasks -a nop --dry-run --env ANTHROPIC_API_KEY=own')).toMatchObject({ total: 1 });
});

test("the judge's calls are metered, and its failure is an error unless the agent's work is the cause", async () => {
  const says = (text, more) => task(`echo ${text} > answer`, 'openai', more);
  const script = (request) => {
    const { prompt } = request;
    if (prompt === 'right: Paris-cut') return { text: 'yes', breakOff: 'reset' };
    if (prompt.includes('rejected')) return { status: 400, text: 'Not this one' };
    if (prompt.includes('long'))
      return { status: 400, errorCode: 'context_length_exceeded', text: 'maximum context length is 8 tokens' };
    if (prompt.includes('slow')) return new Promise(() => {});
    return prompt.includes('mute') ? { text: '' } : judges(request);
  };
  const solvedWith = (text) => ({ 'solution/solve.sh': `#!/bin/sh\necho ${text} > answer` });
  const project = await projectWith(
    {
      wrong: says('Lyon', solvedWith('Nice')),
      silent: task('true'),
      cut: says('Paris-cut'),
      long: says('Paris-long'),
      'rejected-for-agent': says('Paris-rejected'),
      'rejected-for-all': says('Paris-rejected', solvedWith('rejected')),
      mute: says('Paris-mute'),
      slow: says('Paris-slow', { 'tests/test.sh': '#!/bin/sh\nEVAL_TIMEOUT=7 python3 /tests/ask_judge.py openai' }),
      // Only its first call is too large for the gateway, and the second is answered.
      huge: says('Paris-huge', {
        'tests/ask_judge.py': fixture('ask_judge.py').replace(
          '("right", "brief")',
          '("x" * 2**26 * ("huge" in answer), "brief")',
        ),
      }),
    },
    script,
  );
  const trials = await project
    .shortenTimers('brokenReplyRetry')
    .sweep('tasks -a obeys --judge o/judge', { exitCode: 3 });
  const noVerdict = {
    error: { kind: 'check', message: expect.stringContaining('the judge gave no verdict (o/judge)') },
  };
  expect(trials).toMatchObject({
    // A verdict stands even though the judge would fail the reference too.
    wrong: { score: 0, judgeCostUsd: 2, turns: 0 },
    // The control calls the judge.
    silent: { score: 0, judgeCostUsd: 2, notes: [expect.stringContaining('no call of it reached the judge')] },
    cut: noVerdict,
    long: { score: 0, checks: [{ reason: expect.stringContaining('too long for the judge') }] },
    'rejected-for-agent': { score: 0, checks: [{ reason: expect.stringContaining("the agent's work is the cause") }] },
    'rejected-for-all': noVerdict,
    mute: noVerdict,
    slow: noVerdict,
    huge: { score: 0, checks: [{ reason: expect.stringContaining('too long for the judge') }] },
  });
});

test('a process that the agent left running cannot call the judge', async () => {
  // The verifier tells it where the gateway is, and waits for the status that it got.
  const call = `curl -s -o /dev/null -w '%{http_code}' "$(cat url)/chat/completions" -H 'authorization: Bearer evalfarm-placeholder' -d '{"model": "judge", "messages": [{"role": "user", "content": "right: mine"}]}'`;
  const verifier =
    'echo "$EVAL_URL" > url; echo > go; read -r _ < done; cat status; echo 0 > /logs/verifier/reward.txt';
  const solution = `#!/bin/sh\nmkfifo go done\n(read -r _ < go; ${call} > status; echo > done) >/dev/null 2>&1 &`;
  const project = await projectWith({
    t: task('true', 'openai', { 'solution/solve.sh': solution, 'tests/test.sh': `#!/bin/sh\n${verifier}` }),
  });
  const { t } = await project.sweep('tasks -a reference --judge o/judge --keep-processes');
  expect(t).toMatchObject({ score: 0, checks: [{ reason: '401' }] });
  expect(questions(project)).toEqual([]);
});
