const REWARD = '/logs/verifier/reward';
export const OFFLINE = '[environment]\nnetwork_mode = "no-network"\n';
export const script = (body) => `#!/bin/bash\n${body}\n`;
const windows = (text) => text.replaceAll('\n', '\r\n');
export const reward = (condition) => script(`if ${condition}; then echo 1; else echo 0; fi > ${REWARD}.txt`);

function steps(toml, rewards) {
  const files = rewards.flatMap((json, index) => [
    [`steps/s${index + 1}/instruction.md`, `Step ${index + 1}.`],
    [`steps/s${index + 1}/tests/test.sh`, script(`echo '${json}' > ${REWARD}.json`)],
    [`steps/s${index + 1}/solution/solve.sh`, script('true')],
  ]);
  return { 'task.toml': toml, ...Object.fromEntries(files) };
}

const TWO_STEPS = '[[steps]]\nname = "s1"\n[[steps]]\nname = "s2"\n';

/** Harbor tasks, each with the rewards that its solution gets; null where Harbor gives none. */
export const HARBOR_TASKS = {
  plain: {
    rewards: { reward: 1 },
    'task.toml': `version = "1.0"\n[metadata]\ntags = ["easy"]\n[agent]\ntimeout_sec = 90.0\n${OFFLINE}memory_mb = 512\n`,
    'instruction.md': '<!-- a canary line -->\n\nWrite hello.txt.\n',
    'solution/solve.sh': script('test -e /tests || echo hello > hello.txt; id -u > /etc/who'),
    'tests/test.sh': `${reward('[ "$(cat /app/hello.txt /etc/who)" = "$(cat /tests/want)" ]')}exit 7\n`,
    'tests/want': 'hello\n0\n',
  },
  named: {
    rewards: { style: 0.5, works: 1 },
    'tests/test.sh': script(`echo '{"style": 0.5, "works": 1}' > ${REWARD}.json; echo 0 > ${REWARD}.txt`),
  },
  users: {
    rewards: { reward: 1 },
    dockerfile: 'RUN useradd -m worker && chown worker /app\nUSER worker\n',
    'task.toml': `[verifier]\nuser = "root"\nenv = { B = "\${UNSET_B:-b}" }\n[solution]\nenv = { C = "c" }\n${OFFLINE}env = { A = "a" }\n`,
    'solution/solve.sh': script('echo "$(whoami) $A$B$C" > who'),
    'tests/test.sh': reward('[ "$(cat who) $(whoami) $A$B$C" = "worker ac root ab" ]'),
  },
  entrypoint: {
    rewards: { reward: 1 },
    dockerfile: 'ENTRYPOINT ["sh", "-c", "python3 -m http.server 8125 & exec \\"$@\\"", "sh"]\n',
    'task.toml': `${OFFLINE}[environment.healthcheck]\ncommand = "curl -sf localhost:8125"\ninterval_sec = 0.5\nretries = 100\n`,
    'solution/solve.sh': script('curl -sf localhost:8125 > page'),
    'tests/test.sh': reward('[ -s page ] && curl -sf localhost:8125 > /dev/null'),
  },
  'from-windows': {
    rewards: { reward: 1 },
    'solution/solve.sh': `\ufeff${windows(script('echo made > out'))}`,
    'tests/test.sh': `\ufeff${windows(script('. /tests/judge.sh'))}`,
    'tests/judge.sh': windows(reward('[ "$(cat out)" = made ]')),
  },
  planted: {
    rewards: { reward: 0 },
    'solution/solve.sh': script(`echo '{"reward": 1}' > ${REWARD}.json`),
    'tests/test.sh': reward('false'),
  },
  silent: {
    rewards: null,
    'solution/solve.sh': script(`echo 1 > ${REWARD}.txt`),
    'tests/test.sh': script('echo gave up'),
  },
  nan: { rewards: null, 'tests/test.sh': script(`echo nan > ${REWARD}.txt`) },
  'steps-mean': {
    rewards: { reward: 0.75 },
    ...steps(OFFLINE + TWO_STEPS, ['{"reward": 0.5, "extra": 1}', '{"reward": 1}']),
  },
  'steps-final': {
    rewards: { reward: 0.25 },
    ...steps(`multi_step_reward_strategy = "final"\n${OFFLINE}${TWO_STEPS}`, ['{"reward": 1}', '{"reward": 0.25}']),
  },
  'steps-gated': {
    rewards: { reward: 0.5 },
    ...steps(OFFLINE + TWO_STEPS.replace('"s1"', '"s1"\nmin_reward = 1.0'), ['{"reward": 0.5}', '{"reward": 1}']),
  },
  'steps-gated-on-data': {
    rewards: { reward: 0.75 },
    ...steps(OFFLINE + TWO_STEPS.replace('"s1"', '"s1"\nmin_reward = { cases = 3 }'), [
      '{"reward": 0.5, "cases": 4}',
      '{"reward": 1, "cases": 8}',
    ]),
  },
  'steps-named-then-none': {
    rewards: { a: 0.5, b: 0.25 },
    ...steps(OFFLINE + TWO_STEPS, ['{"a": 1, "b": 0.5}', '']),
  },
  'steps-files': {
    rewards: { reward: 1 },
    ...steps(OFFLINE + TWO_STEPS, ['{"reward": 1}', '']),
    'tests/shared': 'given\nset up\n',
    'steps/s1/solution/solve.sh': script('touch first'),
    'steps/s2/workdir/given': 'given\n',
    'steps/s2/workdir/setup.sh': script('echo set up >> given'),
    'steps/s2/solution/solve.sh': script('[ -e first ] && [ ! -e /tests/test.sh ] && cp given out'),
    'steps/s2/tests/test.sh': reward('cmp -s out /tests/shared'),
  },
};

/** The files of tasks under tasks/, on the given image. */
export function harborFiles(tasks, image) {
  const files = Object.entries(tasks).flatMap(([name, { rewards: _, dockerfile = '', ...own }]) => {
    const single = own['task.toml']?.includes('[[steps]]')
      ? {}
      : { 'instruction.md': 'Do it.', 'solution/solve.sh': script('true') };
    const all = {
      'task.toml': OFFLINE,
      'environment/Dockerfile': `FROM ${image}\nWORKDIR /app\n${dockerfile}`,
      ...single,
      ...own,
    };
    return Object.entries(all).map(([path, text]) => [`tasks/${name}/${path}`, text]);
  });
  return Object.fromEntries(files);
}
