import { posix } from 'node:path';
import { type FileSet, groupBy, MAX, shellQuote } from '@evalfarm/shared';
import { makePatch, writeFiles } from '@evalfarm/suites';
import { checkTimeoutFor, slugOf, testYaml } from '../test-folder.ts';
import { FIX_CHECK, type SortedCases } from './cases.ts';
import { type Fix, promptOf, subjectOf } from './fix.ts';
import { isGoTest, type Runner } from './runners.ts';

/** The fields of a test that the user may give. An empty text turns a default off. */
export interface FixEnvironment {
  image?: string;
  install?: string;
  installFiles?: string[];
  setup?: string;
  user?: string;
  exclude?: string[];
}

export interface FixTask {
  fix: Fix;
  runner: Runner;
  environment: FixEnvironment;
}

const GUARD_CHECK = 'still passing';
const REMOVAL_SCRIPT = '.evalfarm-remove-tests.sh';
const PROBE_TIMEOUT = '20m';
const HEADER = `# Check the prompt, which starts as the commit's message. It must not give the fix away, and it must give every name,
# message and format that the tests in hidden/ expect.
`;

export function folderNameOf({ commit, message }: Fix): string {
  return [commit.id.slice(0, 7), slugOf(subjectOf(message))].filter(Boolean).join('-');
}

/** Without `measured`, the test is a probe: it runs every case, to see which pass. */
export async function writeFixFolder(
  folder: string,
  { fix, runner, environment }: FixTask,
  repository: string,
  measured?: { cases: SortedCases; slowestMs: number },
): Promise<void> {
  const {
    image = runner.image,
    install = runner.install,
    user = runner.user,
    installFiles,
    setup,
    exclude,
  } = environment;
  const unused = new Set(runner.unused);
  const fixtures = [...fix.testFiles].filter((path) => !fix.hidden.has(path) && !unused.has(path));
  const { fixed, guards = [] } = measured?.cases ?? {};
  const settings = { exclude, image, install, installFiles, setup, user };
  const hidden: FileSet = new Map([...fix.hidden, ...(runner.hidden ?? [])]);
  let run = removalScript(fix, unused) || undefined;
  if (run && Buffer.byteLength(run) > MAX.commandBytes) {
    hidden.set(REMOVAL_SCRIPT, { bytes: Buffer.from(run) });
    run = `sh ${REMOVAL_SCRIPT}; rm ${REMOVAL_SCRIPT}`;
  }
  const test = {
    prompt: promptOf(fix),
    repository,
    commit: fix.parent,
    ...Object.fromEntries(Object.entries(settings).filter(([, value]) => value?.length)),
    limits: { checkTimeout: measured ? checkTimeoutFor(measured.slowestMs) : PROBE_TIMEOUT },
    run,
    checks: {
      [FIX_CHECK]: { ...runner.check, cases: fixed },
      ...(guards.length > 0 && { [GUARD_CHECK]: { weight: 0, ...runner.check, cases: guards } }),
    },
    fixtures: fixtures.length > 0 ? fixtures : undefined,
  };
  writeFiles(folder, [
    ['eval.yaml', { bytes: Buffer.from(`# Made from the commit ${fix.commit.id}.\n${HEADER}${testYaml(test)}`) }],
    ['solutions/reference.patch', { bytes: await makePatch(fix.solution) }],
    ...[...hidden].map(([path, entry]): [string, typeof entry] => [`hidden/${path}`, entry]),
  ]);
}

/** Removes the test files that would clash with the commit's: those that it deleted and, in Go, the agent's own. */
function removalScript({ after, deletedTests }: Fix, unused: Set<string>): string {
  const lines = deletedTests.map((path) => `rm -f -- ${shellQuote(path)}`);
  const goTests = [...after.keys()].filter(isGoTest);
  for (const [folder, paths] of groupBy(goTests, (path) => [posix.dirname(path)])) {
    if (paths.every((path) => unused.has(path))) continue;
    const kept = paths.map((path) => shellQuote(posix.basename(path))).join('|');
    lines.push(
      `for file in ${shellQuote(folder)}/*_test.go; do case "\${file##*/}" in ${kept}) ;; *) rm -f -- "$file" ;; esac; done`,
    );
  }
  return lines.join('\n');
}
