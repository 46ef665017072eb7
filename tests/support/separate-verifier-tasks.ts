import { execFileSync } from 'node:child_process';
import { OFFLINE, reward, script } from './harbor-tasks.ts';

export const SEPARATE = `${OFFLINE}[verifier]\nenvironment_mode = "separate"\n`;
const PREBUILT_VERIFIER = 'evalfarm-test-verifier:1';
const OWN_ENVIRONMENT = '[verifier.environment]\nnetwork_mode = "no-network"\n';

/** A verifier that gives the share of the conditions that hold, and prints the others. */
export function share(...conditions) {
  const lines = conditions.map((one, index) => `if ${one}; then n=$((n + 1)); else echo "failed ${index + 1}"; fi`);
  return script(`n=0\n${lines.join('\n')}\npython3 -c "print($n / ${conditions.length})" > /logs/verifier/reward.txt`);
}

/**
 * Harbor tasks with the reward that `harbor run` gives for their solution, and then for no work.
 * `image` is the base of the verifiers' images.
 */
export function separateVerifierTasks(image) {
  const dockerfile = (more = '') => `FROM ${image}\nCOPY test.sh /tests/\n${more}`;
  return {
    'own-image': {
      rewards: [1, 0.6],
      'task.toml': `artifacts = ["/app/out.txt"]\n${OFFLINE}env = { A = "a" }\n[verifier]\nenv = { C = "c" }\n${OWN_ENVIRONMENT}workdir = "/srv"\nmemory_mb = 256\nenv = { B = "b" }\n`,
      'solution/solve.sh': script('echo 1 > out.txt; echo 2 > other.txt; echo 3 > /logs/artifacts/note'),
      'tests/Dockerfile': dockerfile('RUN touch /only-here'),
      'tests/unused': '',
      'tests/test.sh': share(
        '[ "$(ls /app)" = out.txt ]',
        'grep -q 3 /logs/artifacts/note',
        '[ -e /only-here ] && [ ! -e /tests/unused ]',
        '[ "$PWD $A$B$C" = "/srv bc" ]',
        'grep -qs 268435456 /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes',
      ),
    },
    'same-image': {
      rewards: [1, 0],
      dockerfile: 'RUN mkdir out && touch out/stale kept',
      'task.toml': `artifacts = ["/app/out/"]\n${SEPARATE}`,
      'solution/solve.sh': script('rm out/stale kept; touch out/new'),
      'tests/want': 'new\n',
      'tests/test.sh': reward('[ -e kept ] && ls out | cmp -s - /tests/want'),
    },
    prebuilt: {
      rewards: [1, 0],
      'task.toml': `artifacts = ["/app/out"]\n${OFFLINE}${OWN_ENVIRONMENT}docker_image = "${PREBUILT_VERIFIER}"\n`,
      'solution/solve.sh': script('touch out'),
    },
    forms: {
      rewards: [1, 0.125],
      'task.toml': `artifacts = [
        { source = "/app/src", destination = "code", exclude = ["*.log", "cache"], service = "main" },
        { source = "/app/one.txt", destination = "two" }, { source = "/app/three.txt", destination = "two" },
        "/app/linked", "/app/link.txt", "/app/missing", "/data/first", "/data", "/app/whole", "/app/whole/part",
      ]\n${SEPARATE}user = "1000"\n`,
      'solution/solve.sh': script(`mkdir -p src/cache src/empty real /data whole
        echo a > src/a.log; ln src/a.log src/b; touch src/cache/x; echo run > src/run; chmod 4777 src/run
        ln -s b src/inside; ln -s /etc/passwd src/absolute; ln -s ../one.txt src/outside
        echo 1 > one.txt; echo 3 > three.txt; touch real/f /data/first /data/second whole/part whole/rest
        ln -s real linked; ln -s one.txt link.txt; touch -d @1000000000 one.txt`),
      'tests/test.sh': share(
        '[ "$(echo $(ls src))" = "b empty inside run" ] && [ "$(cat src/inside)" = a ]',
        '[ "$(stat -c "%a %u" src/run)" = "755 0" ]',
        '[ "$(cat one.txt three.txt) $(stat -c %Y one.txt)" = "1\n1 1000000000" ]',
        '[ -f linked/f ] && [ ! -L linked ]',
        '[ ! -L link.txt ] && [ ! -e link.txt ] && [ ! -e missing ]',
        '[ "$(ls /data)" = first ]',
        '[ -f whole/part ] && [ -f whole/rest ]',
        'touch /app/beside',
      ),
    },
    collect: {
      rewards: [1, 0.5],
      'task.toml': `artifacts = ["/tmp/state"]\n${SEPARATE}
        [[verifier.collect]]\ncommand = "exit 3"
        [[verifier.collect]]\ncommand = "sleep 60"\ntimeout_sec = 1
        [[verifier.collect]]\ncommand = "id -u > /logs/artifacts/who; pwd >> /logs/artifacts/who"\nuser = 1000
        [[verifier.collect]]\ncommand = "pgrep -x tail > /tmp/state"\n`,
      'solution/solve.sh': script('nohup tail -f /dev/null >/dev/null 2>&1 &'),
      'tests/test.sh': share('[ "$(echo $(cat /logs/artifacts/who))" = "1000 /app" ]', '[ -s /tmp/state ]'),
    },
    service: {
      rewards: [1, 0.5],
      'task.toml': `artifacts = [{ source = "/srv/dump", service = "web" }, "/app"]\n${SEPARATE}
        [[verifier.collect]]\nservice = "web"\ncommand = "mkdir /srv/dump; cp /tmp/log /srv/dump; id -u > /srv/dump/who"\n`,
      'environment/docker-compose.yaml': `services:
        main: { depends_on: [web] }
        web:
          image: ${image}
          command: [sh, -c, 'python3 -m http.server 8000 2> /tmp/log']
          healthcheck: { test: curl -s localhost:8000, interval: 1s, retries: 100 }`,
      'solution/solve.sh': script('curl -s --noproxy web web:8000/visited'),
      'tests/Dockerfile': dockerfile(),
      'tests/docker-compose.yaml':
        'services: { main: { volumes: ["./want:/tests/want:ro", "data:/app/data"] } }\nvolumes: { data: {} }',
      'tests/want': '0\n',
      'tests/test.sh': share('grep -q visited /srv/dump/log', 'cmp -s /srv/dump/who /tests/want'),
    },
    shared: {
      rewards: [1, 0],
      'task.toml': `artifacts = ["/app/copy"]\n${OFFLINE}[[verifier.collect]]\ncommand = "cp out copy"\n`,
      'solution/solve.sh': script('echo 1 > out'),
      'tests/test.sh': reward('cmp -s out copy'),
    },
    'mixed-steps': {
      rewards: [1, 0],
      'task.toml': `artifacts = ["/app/a"]\n${SEPARATE}
        [[steps]]\nname = "s1"\nartifacts = ["/app/b"]
        [[steps]]\nname = "s2"\nverifier = { environment_mode = "shared" }
        [[steps]]\nname = "s3"\nverifier = { environment = { network_mode = "no-network", workdir = "/app" } }\n`,
      ...steps(
        [
          'touch a b c /logs/artifacts/first',
          reward('[ "$(echo $(ls . /logs/artifacts))" = ".: a b /logs/artifacts: first" ]'),
        ],
        ['[ ! -e /tests ] && touch d', reward('[ -e c ] && [ -e d ]')],
        [
          'touch /logs/artifacts/last',
          reward('[ -e /s3 ] && [ "$(echo $(ls . /logs/artifacts))" = ".: a /logs/artifacts: first last" ]'),
        ],
      ),
      'steps/s3/tests/Dockerfile': dockerfile('RUN mkdir /app && touch /s3'),
    },
    'step-users': {
      rewards: [1, 0],
      dockerfile: 'RUN useradd -m ann && chmod 777 /app',
      'task.toml': `${OFFLINE}[agent]\nuser = "ann"
        [[steps]]\nname = "s1"
        [[steps]]\nname = "s2"\nagent = { user = "root" }\nverifier = { user = "ann" }
        [[steps]]\nname = "s3"\nagent = { user = "bob" }\n`,
      ...steps(
        ['echo $(whoami) ~ > one', reward('[ "$(cat one) $(whoami)" = "ann /home/ann root" ]')],
        ['useradd -m bob; echo $(whoami) ~ > two', reward('[ "$(cat two) $(whoami)" = "root /root ann" ]')],
        ['echo $(whoami) ~ > three', reward('[ "$(echo $(cat three set-up))" = "bob /home/bob bob" ]')],
      ),
      'steps/s3/workdir/setup.sh': script('whoami > set-up'),
    },
  };
}

export function buildPrebuiltVerifier(image) {
  const test = '#!/bin/sh\\nls /app | grep -c out > /logs/verifier/reward.txt';
  const input = `FROM ${image}\nRUN mkdir /tests && printf '${test}' > /tests/test.sh\n`;
  execFileSync('docker', ['build', '-q', '--network', 'none', '-t', PREBUILT_VERIFIER, '-'], { input, stdio: 'pipe' });
}

/** Each step is the body of its solution, and its verifier. */
export function steps(...all) {
  const files = all.flatMap(([solution, verifier], index) => [
    [`steps/s${index + 1}/instruction.md`, `Step ${index + 1}.`],
    [`steps/s${index + 1}/solution/solve.sh`, script(solution)],
    [`steps/s${index + 1}/tests/test.sh`, verifier],
  ]);
  return Object.fromEntries(files);
}
