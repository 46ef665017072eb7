import { expect, test } from 'vitest';
import { SUDO_TASKS, sudoImage } from './support/engine-tasks.ts';
import { harborFiles } from './support/harbor-tasks.ts';
import { Project, scores } from './support/project.ts';
import { startWebServer } from './support/web-server.ts';

test("Harbor tasks that use sudo get Harbor's rewards", async () => {
  const project = new Project(harborFiles(SUDO_TASKS, sudoImage()));
  await project.output('run tasks -a reference -a nop');
  const results = (await project.trials()).map(({ test, agent, score }) => `${test} ${agent} ${score}`);
  expect(results.sort()).toEqual(
    Object.keys(SUDO_TASKS)
      .flatMap((name) => [`${name} reference 1`, `${name} nop 0`])
      .sort(),
  );
});

test('root by sudo stays within the sandbox, and only an image that offers sudo gives it', async () => {
  const server = await startWebServer('outside');
  const allow = "echo '#1000 ALL=(ALL) NOPASSWD:ALL' >> /etc/sudoers";
  const project = new Project({ 'image/Dockerfile': `FROM ${sudoImage()}\nRUN ${allow}` });
  const offered = { image: { dockerfile: 'image/Dockerfile' } };
  const one = (name, reference, more) => ({
    name,
    prompt: 'p',
    solutions: { reference },
    checks: { seen: async ({ read }) => ({ score: 1, reason: (await read('seen')).trim().replace(/\s+/g, ' ') }) },
    ...more,
  });
  const look = '{ sudo -n id -u; grep NoNewPrivs /proc/self/status; } > seen';
  const asRoot = [
    'umask 077',
    `curl -s --noproxy '' http://${server.host}/`,
    'ls /sys/class/net',
    'touch /.evalfarm/x || mknod /tmp/n c 1 3 || mount -t tmpfs t /mnt || ulimit -H -f unlimited || echo refused',
    'find / -xdev -name secret-input',
  ];
  project.suite(
    one('offered', look, offered),
    one('not offered', look, { image: sudoImage() }),
    one('limits', `sudo sh -c "exec > seen; ${asRoot.join('; echo; ')}; chmod 600 seen"`, {
      ...offered,
      network: [server.host],
      hidden: { 'secret-input': '' },
    }),
    one('processes', 'sudo setsid -f sleep 1000; until pgrep -x sleep; do :; done', {
      ...offered,
      grading: 'in-place',
      checks: { stopped: async ({ exec }) => (await exec('pgrep -c -x sleep')).stdout === '0\n' },
    }),
    one('kills the relay', 'echo left > seen; sudo pkill -KILL -f relay.cj[s]; sleep 1000', offered),
  );
  const trials = await project.sweep('s -a reference');
  const seen = (name) => trials[name].checks[0].reason;
  expect(seen('offered')).toBe('0 NoNewPrivs: 0');
  expect(seen('not offered')).toBe('NoNewPrivs: 1');
  expect(seen('limits')).toBe('outside lo refused');
  expect(scores(trials.processes)).toEqual({ stopped: 1 });
  expect(trials['kills the relay']).toMatchObject({ ended: 'crash', attempts: 1, score: 1 });

  const agents = { own: { install: allow, command: look } };
  project.write({ 'evalfarm.yaml': JSON.stringify({ agents }) });
  const withAgent = await project.sweep(['s', '--test', 'not*', '-a', 'own'].join(' '));
  expect(withAgent['not offered'].checks[0].reason).toBe('NoNewPrivs: 1');
});
