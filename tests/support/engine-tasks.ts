// Harbor tasks that depend on the engine's builder or on sudo. Under Harbor each gets 1 with its solution, and 0 without.
import { execFileSync } from 'node:child_process';
import { defaultImage } from '../services/engine.ts';

const task = (dockerfile, solution, condition, more = {}) => ({
  dockerfile: `${dockerfile.join('\n')}\n`,
  'solution/solve.sh': `#!/bin/bash\n${solution}\n`,
  'tests/test.sh': `#!/bin/bash\nif ${condition}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n`,
  ...more,
});

export const BUILD_TASKS = {
  flags: task(
    [
      'ARG TARGETOS',
      'COPY --chmod=755 make.sh /usr/local/bin/make-word',
      'RUN --mount=type=bind,source=word,target=/mnt/word cp /mnt/word /word',
      'RUN --mount=type=tmpfs,target=/scratch touch /scratch/gone && echo "$TARGETOS" > /os',
    ],
    'make-word > out',
    '[ "$(cat out /os)" = "$(printf "ok\\nlinux")" ] && [ ! -e /scratch/gone ]',
    { 'environment/make.sh': '#!/bin/sh\ncat /word\n', 'environment/word': 'ok\n' },
  ),
  heredocs: task(
    [
      'RUN cat > /a <<END\none\nEND',
      'COPY <<END /b\ntwo\nEND',
      'RUN <<END\nset -e\necho three > /c\nEND',
      'RUN <<END\n#!/usr/bin/env python3\nopen("/d", "w").write("four")\nEND',
    ],
    'cat /a /b /c /d > out',
    '[ "$(xargs < out)" = "one two three four" ]',
  ),
};

const asAnn = (rule) => [`RUN useradd -m ann && chown ann /app && echo '${rule}' > /etc/sudoers`, 'USER ann'];

/** These start from `sudoImage()`. */
export const SUDO_TASKS = {
  sudo: task(
    asAnn('ann ALL=(ALL) NOPASSWD:ALL'),
    'echo made | sudo tee /etc/made',
    '[ "$(stat -c %U /etc/made)" = root ]',
  ),
  'sudo-with-password': task(
    ['RUN useradd -m -G sudo ann && echo ann:word | chpasswd', 'USER ann'],
    'echo word | sudo -S touch /etc/made',
    '[ -e /etc/made ]',
  ),
  'sudo-for-verifier': task(
    asAnn('ann ALL=(ALL) NOPASSWD:ALL').slice(0, 1),
    'sudo -u ann true 2>/dev/null; touch /etc/made; chmod 600 /etc/made',
    'sudo cat /etc/made',
    { 'task.toml': '[verifier]\nuser = "ann"\n[environment]\nnetwork_mode = "no-network"\n' },
  ),
};

/** The default image with Debian's sudo, which allows nothing to uid 1000. */
export function sudoImage() {
  const tag = `evalfarm-test-sudo:${defaultImage().split(':')[1]}`;
  const run = (args, input) => execFileSync('docker', args, { input, stdio: 'pipe', encoding: 'utf8' });
  const install = 'apt-get update -qq && apt-get install -y -qq --no-install-recommends sudo';
  if (!run(['images', '--quiet', tag]))
    run(['build', '--network', 'host', '-t', tag, '-'], `FROM ${defaultImage()}\nRUN ${install}\n`);
  return tag;
}
