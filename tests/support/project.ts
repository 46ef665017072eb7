import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { runsCommands, startMockProvider } from '@evalfarm/models/mock';
import { productPath } from '@evalfarm/shared';
import { afterAll, expect } from 'vitest';
import { runProgram } from '../services/engine.ts';

export const KEY = 'sk-test-5f1c0d7e-must-stay-with-the-worker';
/** The mock provider's names, and the protocol of each. */
export const PROTOCOLS = { a: 'anthropic-messages', o: 'openai-chat', r: 'openai-responses', g: 'gemini' };
/** Pinned, so that a release elsewhere cannot break this project's tests. */
export const CODEX_VERSION = '0.177.3';
const PASSED_ON = ['PATH', 'HOME', 'DOCKER_HOST', 'DOCKER_CONFIG'];

const cleanUps = [];
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

export function onCleanUp(cleanUp) {
  cleanUps.push(cleanUp);
}

/** A user's folder, and the real CLI run in it. */
export class Project {
  dir = mkdtempSync(join(tmpdir(), 'project-'));
  env = {
    ...Object.fromEntries(PASSED_ON.map((name) => [name, process.env[name]])),
    EVALFARM_OFFLINE: '1',
    EVALFARM_TEST_ALL_SLOTS: '1',
  };
  program = productPath('bin/evalfarm');
  /** What the mock provider was asked. */
  requests = [];
  /** What it rejected by itself, as a real provider would. */
  rejections = [];

  constructor(files = {}) {
    onCleanUp(() => rmSync(this.dir, { recursive: true, force: true }));
    this.write(files);
  }

  write(files) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.dir, path)), { recursive: true });
      writeFileSync(join(this.dir, path), content);
    }
    return this;
  }

  /** Writes s.eval.ts. Functions are written as their source, so they cannot use the variables around them. */
  suite(...tests) {
    const sources = [];
    const json = JSON.stringify({ name: 's', tests }, (_key, value) =>
      typeof value === 'function' ? `@@${sources.push(String(value)) - 1}@@` : value,
    );
    const code = json
      .replace(/"@@(\d+)@@"/g, (_match, index) => sources[index])
      .replace(/__vite_ssr_import_\d+__\./g, 'api.');
    return this.write({ 's.eval.ts': `import * as api from 'evalfarm';\nexport default ${code};` });
  }

  /** Adds the providers of `PROTOCOLS`, all answered by `script`. `mockOptions` are those of `startMockProvider`. */
  async provider(script = obeysPrompt, config = {}, mockOptions = {}) {
    const mock = await startMockProvider(
      (request) => {
        this.requests.push(request);
        return script(request);
      },
      { onRejection: (rejection) => this.rejections.push(rejection), ...mockOptions },
    );
    onCleanUp(() => mock.close());
    const entry = (protocol) => ({ baseUrl: mock.baseUrl, protocols: [protocol], apiKeyEnv: 'MOCK_KEY' });
    const providers = Object.fromEntries(Object.entries(PROTOCOLS).map(([name, protocol]) => [name, entry(protocol)]));
    for (const [name, own] of Object.entries(config.providers ?? {}))
      providers[name] = { ...entry('openai-chat'), ...providers[name], ...own };
    this.env.MOCK_KEY = KEY;
    return this.write({ 'evalfarm.yaml': JSON.stringify({ ...config, providers }) });
  }

  /** For a test that installs packages, which may need the machine's certificates. They slow down each start of Node. */
  withRegistries() {
    this.env.NODE_EXTRA_CA_CERTS = process.env.NODE_EXTRA_CA_CERTS;
    return this;
  }

  /** Cuts these of the product's timers (see `timerMs`) to 0.1 s, in the processes that start from now on. */
  shortenTimers(...names) {
    return this.setTimers(Object.fromEntries(names.map((name) => [name, 100])));
  }

  /** Like `shortenTimers`, to the given milliseconds by name. */
  setTimers(timers) {
    this.env.EVALFARM_TEST_TIMERS = String(new URLSearchParams(timers));
    return this;
  }

  start(args, env = {}) {
    const words = Array.isArray(args) ? args : args.split(' ');
    const child = spawn(process.execPath, [this.program, ...words], {
      cwd: this.dir,
      env: { ...this.env, ...env },
    });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    onCleanUp(() => child.kill('SIGKILL'));
    const done = once(child, 'close').then(([code]) => ({ ...output, code }));
    /** Waits for the end, and asserts the exit code. */
    const exitsWith = async (exitCode) => {
      const { code, stdout, stderr } = await done;
      const printed = `${stdout.slice(-2000)}${stderr.slice(-2000)}`;
      expect(code, `the exit code of "evalfarm ${words.join(' ')}", which printed:\n${printed}`).toBe(exitCode);
      return { stdout, stderr };
    };
    return { child, output, done, exitsWith };
  }

  /** Gives the exit code with the output, for the test to assert. The methods below assert it themselves. */
  cli(args, env) {
    return this.start(args, env).done;
  }

  output(args, { exitCode = 0, env } = {}) {
    return this.start(args, env).exitsWith(exitCode);
  }

  async json(args, options) {
    return JSON.parse((await this.output(`${args} --json`, options)).stdout);
  }

  /** The latest run's trials, as `export` writes them. Read in this process, since a start of the CLI costs far more. */
  trials() {
    return this.readStore(async (store) => {
      const lines = await store.export((await store.run()).id, 'jsonl');
      return parseLines([...lines].join(''));
    });
  }

  /** One trial with its trace, as `show --json` prints it. */
  trial(id) {
    return this.readStore(async (store) => JSON.parse(JSON.stringify(await store.trial(String(id)))));
  }

  async readStore(read) {
    const store = (await import('evalfarm/api')).openStore(join(this.dir, '.evalfarm/store'));
    return read(store).finally(() => store.close());
  }

  /** Runs, and gives the trials by their test's name. */
  async sweep(args, options) {
    await this.output(`run ${args}`, options);
    return Object.fromEntries((await this.trials()).map((trial) => [trial.test, trial]));
  }

  /** What tsc says against these files, which is nothing if it exits with 0. */
  typeErrors(...args) {
    const flags = '--noEmit --strict --module nodenext --target es2022'.split(' ');
    return runProgram(productPath('node_modules/.bin/tsc'), [...flags, ...args], { cwd: this.dir }).then(
      ({ stdout }) => stdout,
      (error) => error.stdout || error.message,
    );
  }
}

/** A prompt that has the mock provider run these commands. */
export function commands(...list) {
  return JSON.stringify(list);
}

/** The smallest chat call that offers a tool, and so is a turn. */
export function chatCall(text = 'hi', model = 'm') {
  const tools = [{ type: 'function', function: { name: 'own' } }];
  return JSON.stringify({ model, messages: [{ role: 'user', content: text }], tools });
}

export function obeysPrompt(request) {
  return runsCommands(JSON.parse(request.prompt))(request);
}

export function parseLines(jsonLines) {
  return jsonLines
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export function fixture(name) {
  return readFileSync(new URL(`../fixtures/${name}`, import.meta.url), 'utf8');
}

export function scores({ checks }) {
  return Object.fromEntries(checks.map(({ name, score }) => [name, score]));
}

export function runIdIn(text) {
  return /Run (\S+):/.exec(text)?.[1];
}

/** Whatever awaits `opened` is held until the test calls `open`. */
export function latch() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
