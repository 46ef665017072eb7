import { expect, test } from 'vitest';
import { commands, Project } from './support/project.ts';
import { startWebServer } from './support/web-server.ts';

test('the proxy serves the hosts that a test names, for the agent and for grading apart, and notes what it refuses', async () => {
  const [forAgent, forGrading, neither] = await Promise.all(['agent', 'grading', 'neither'].map(startWebServer));
  const get = (host, flags = '') => `curl -s -m 60 --noproxy '' ${flags} http://${host}/ | cut -c 1-8`;
  const all = [get(forAgent.host), get(forAgent.host, '--proxytunnel'), get(forGrading.host), get(neither.host)].join(
    '; ',
  );
  const one = (name, more) => ({
    name,
    prompt: commands(`{ ${all}; } > seen`),
    run: `cat seen; echo --; ${all}`,
    checks: { seen: ({ stdout }) => ({ score: 1, reason: stdout.trim().replaceAll('\n', ' ') }) },
    network: { agent: [forAgent.host], grading: [forGrading.host] },
    ...more,
  });
  const project = new Project().suite(
    one('fresh'),
    one('in-place', { grading: 'in-place' }),
    one('none', { network: undefined }),
    one('public', {
      network: 'public',
      prompt: commands(`{ ${get(neither.host)}; ${get(`localhost:${neither.port}`)}; } > seen`),
    }),
  );
  await project.provider();
  const trials = await project.sweep('s -m o/m --allow-network');

  for (const name of ['fresh', 'in-place']) {
    expect(trials[name].checks[0].reason).toBe('agent agent evalfarm evalfarm -- evalfarm grading evalfarm');
    expect(trials[name].notes).toContain(`the proxy refused ${neither.host}: the test does not allow this host`);
  }
  expect(trials.none.checks[0].reason).toBe('--');
  expect(trials.public.checks[0].reason).toBe('evalfarm evalfarm --');
  expect(trials.public.notes).toContain(
    `the proxy refused localhost:${neither.port}: it is not a public address, and the test does not name it`,
  );
  expect(neither.hits).toEqual([]);
});
