import { expect, test } from 'vitest';
import { defaultImage } from './services/engine.ts';
import { harborFiles, OFFLINE, reward, script } from './support/harbor-tasks.ts';
import { CODEX_VERSION, commands, Project } from './support/project.ts';
import { steps } from './support/separate-verifier-tasks.ts';
import { startWebServer } from './support/web-server.ts';

const USERS = ['ann', 'root', 'bob'];

test.each([
  ['builtin', 'o/m'],
  [`codex@${CODEX_VERSION}`, 'r/m'],
])('%s works as the user of each step, in one conversation', async (agent, model) => {
  const task = {
    dockerfile: 'RUN useradd -m ann && useradd -m bob && chmod 777 /app',
    'task.toml':
      OFFLINE + USERS.map((user, index) => `[[steps]]\nname = "s${index + 1}"\nagent.user = "${user}"\n`).join(''),
    ...steps(...USERS.map((user) => ['true', reward(`[ "$(cat ${user})" = "${user} $(echo ~${user})" ]`)])),
    ...Object.fromEntries(
      USERS.map((user, index) => [`steps/s${index + 1}/instruction.md`, commands(`echo $(whoami) $HOME > ${user}`)]),
    ),
  };
  const project = await new Project(harborFiles({ task }, defaultImage())).withRegistries().provider();
  expect((await project.sweep(`tasks -a ${agent} -m ${model}`)).task).toMatchObject({ score: 1, ended: 'end_turn' });
  expect(JSON.stringify(project.requests.at(-1))).toContain('$HOME > ann');
});

test("a later step's missing user is the agent's 0 only if the solution has that user", async () => {
  const task = (solution) => ({
    'task.toml': `${OFFLINE}[[steps]]\nname = "s1"\n[[steps]]\nname = "s2"\nagent.user = "bob"`,
    ...steps([solution, reward('true')], ['true', reward('true')]),
  });
  const project = new Project(harborFiles({ made: task('useradd bob'), never: task('true') }, defaultImage()));
  expect(await project.shortenTimers('trialRetry').sweep('tasks -a nop', { exitCode: 3 })).toMatchObject({
    made: { score: 0.5 },
    never: { error: { message: expect.stringContaining('no user or group "bob"') } },
  });
});

test('each phase of each step reaches only its own hosts', async () => {
  const { host } = await startWebServer('reached');
  const get = `curl -s -m 60 --noproxy '' http://${host}/ | grep -c reached`;
  const [open, closed] = [`network_mode = "allowlist", allowed_hosts = ["${host}"]`, 'network_mode = "no-network"'];
  const task = {
    'task.toml': `environment = { ${open} }
      [[steps]]\nname = "s1"\nverifier = { ${closed} }
      [[steps]]\nname = "s2"\nagent = { ${closed} }
      [[steps]]\nname = "s3"\nagent = { ${closed} }\nartifacts = ["/app/seen"]
      verifier = { environment = { ${closed}, workdir = "/app" }, collect = [{ command = """${get} >> seen""" }] }`,
    ...steps(
      [`${get} > seen; true`, reward(`[ "$(echo $(cat seen; ${get}))" = "1 0" ]`)],
      [`${get} >> seen; true`, reward(`[ "$(echo $(cat seen; ${get}))" = "1 0 1" ]`)],
      [`${get} > seen; true`, reward(`[ "$(echo $(cat seen; ${get}))" = "0 1 0" ]`)],
    ),
    'steps/s2/workdir/setup.sh': script(`${get} > seen`),
  };
  const project = new Project(harborFiles({ task }, defaultImage()));
  expect((await project.sweep('tasks -a reference')).task.checks).toMatchObject([{ score: 1 }]);
});
