// Holds the log parsers and the grading rules against those of the official package.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { productPath } from '@evalfarm/shared';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { PARSER_NAMES, parserOf, statusesIn } from '../../packages/suites/src/formats/swebench/logs/index.ts';
import { UnreadableLog } from '../../packages/suites/src/formats/swebench/logs/text.ts';
import {
  END_MARK,
  resolutionOf,
  START_MARK,
  scriptToRun,
} from '../../packages/suites/src/formats/swebench/resolution.ts';
import { Project } from '../support/project.ts';

const FIXTURES = productPath('packages/suites/src/formats/swebench/logs/fixtures');
const LOGS_FOR_EACH_PARSER = Number(process.env.SWEBENCH_LOGS ?? 150);
const SCRIPT = `#!/bin/bash\nset -uxo pipefail\ncd /testbed\n: '${START_MARK}'\nrun\n: '${END_MARK}'\ngit checkout .\n\n`;
/** What a parser looks for, and characters that Python and JavaScript class differently. */
const PIECES = [
  ...[' ', '  ', '\t', '\n', '\n', '\r', '\r\n', '\x1c', '\x85', '\xa0', '\u2028', '\ufeff', '\x1b[32m', '\0'],
  ...['é', '😀', '٣', '7', '_', '.', '..', 'F', 'E', 'O', ':', '=', '>', '(', ')', '[', ']', '/', '*', 'ms', 's'],
  ...[' - ', ' ... ', ' > ', '. ', ' in ', ' (1 ms)', '.py:', 'test: ', 'ok', '[2]', '[skipped]', '✔', '✖', '✓'],
  ...['PASSED', 'FAILED', 'SKIPPED', 'ERROR', 'XFAIL', 'FAIL:', 'ERROR:', 'SUMMARY:', '-Dtest=', 'MouseButton.RIGHT'],
];
const INSTANCES = { parse_log_jekyll: ['j-8047', 'j-8761'], parse_log_immutable_js: ['i-2005', 'i-2006'] };

const logs = readdirSync(FIXTURES, { recursive: true })
  .filter((name) => name.endsWith('.log'))
  .map((name) => readFileSync(join(FIXTURES, name), 'utf8'));
const { dir } = new Project();

beforeAll(() => {
  execFileSync('python3', ['-m', 'venv', `${dir}/venv`]);
  execFileSync(`${dir}/venv/bin/pip`, ['install', '-q', '--no-deps', '--target', dir, 'swebench==5.0.2']);
});

function official(requests) {
  const args = [productPath('tests/fixtures/official_swebench.py'), dir];
  return JSON.parse(execFileSync('python3', args, { input: JSON.stringify(requests), maxBuffer: 2 ** 29 }));
}

function statusesOf(text, parser) {
  try {
    return [...statusesIn(text, parser)];
  } catch (error) {
    if (error instanceof UnreadableLog) return null;
    throw error;
  }
}

function ours({ text, log, log_parser, instance_id, eval_script, FAIL_TO_PASS, PASS_TO_PASS }) {
  const parser = parserOf(log_parser, instance_id);
  const result = resolutionOf(log, parser, { failToPass: FAIL_TO_PASS, passToPass: PASS_TO_PASS });
  const counts = result.problem ? null : Object.values(result).map(({ passed, failures }) => [passed, failures.length]);
  const resolved = counts?.every(([, failed]) => failed === 0) ?? false;
  return { script: scriptToRun(eval_script), statuses: statusesOf(text, parser), resolved, counts };
}

/** A log that shows nothing has no counts here, where the official report may list every case as failed. */
function comparable(reply) {
  return reply.counts?.some(([passed]) => passed > 0) ? reply : { ...reply, counts: null };
}

/** Some lines of a log, with pieces put in, characters cut out, and stretches of it repeated elsewhere. */
function mangled(sources) {
  const place = fc.noBias(fc.nat(1e6));
  const edit = fc.tuple(place, fc.nat(3), fc.oneof({ arbitrary: fc.constantFrom(...PIECES), weight: 3 }, place));
  return fc
    .tuple(fc.constantFrom(...sources), fc.option(place, { freq: 3 }), fc.array(edit, { maxLength: 40, size: 'max' }))
    .map(([source, start, edits]) => {
      const lines = source.split('\n');
      const text = [...(start === null ? lines : lines.slice(start % lines.length).slice(0, 6)).join('\n')];
      for (const [at, cut, piece] of edits.slice(0, edits.length >> (edits.length % 4))) {
        const added = typeof piece === 'string' ? piece : text.slice(piece % (text.length + 1)).slice(0, piece % 30);
        text.splice(at % (text.length + 1), cut, ...added);
      }
      return text.join('');
    });
}

const frames = fc.oneof(
  {
    weight: 4,
    arbitrary: fc
      .constantFrom(0, 0, 1, -9)
      .map((code) => [`+ : '${START_MARK}'\n`, `\n+ : '${END_MARK}'\n>>>>> Test Exit Code: ${code}\n`]),
  },
  fc.constantFrom(
    [`${START_MARK}\n`, `\n${END_MARK}\n`],
    [`${START_MARK}\n`, '\n'],
    [`${START_MARK}\n${END_MARK}\n`, '\n'],
    [`${END_MARK}\n${START_MARK}\n`, `\n${START_MARK}\nPASSED late\n`],
    [`${START_MARK}\n>>>>> Test Exit Code: 0\n`, `\n${END_MARK}\n>>>>> Test Exit Code: 1\n`],
    [`${START_MARK}\n`, `\n>>>>> Tests Errored\n${END_MARK}\n`],
  ),
);

test.for(PARSER_NAMES.flatMap((name) => (INSTANCES[name] ?? ['i']).map((instance) => [name, instance])))(
  '%s reads whole and mangled logs of %s as the official grader does, and resolves the same',
  ([log_parser, instance_id]) => {
    const parser = parserOf(log_parser, instance_id);
    const own = logs.filter((log) => statusesOf(log, parser)?.length > 0);
    const picks = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(3)), { minLength: 1, maxLength: 3 });
    const samples = fc.sample(fc.tuple(mangled(own), frames, picks), { seed: 17, numRuns: LOGS_FOR_EACH_PARSER });
    const requests = [...logs.map((log, index) => [log, ...samples[index].slice(1)]), ...samples].map(
      ([text, [start, end], picked]) => {
        const named = statusesOf(text, parser) ?? [];
        const [first, ...rest] = picked.map(([index, kind]) => {
          const [id] = named[index % named.length] ?? ['absent'];
          return kind === 0 && id.includes('[') ? id.slice(0, id.indexOf('[') + 1) : id;
        });
        const lists = { FAIL_TO_PASS: [first], PASS_TO_PASS: rest };
        return { text, log: start + text + end, log_parser, instance_id, eval_script: SCRIPT, ...lists };
      },
    );
    const replies = official(requests);
    for (const [index, request] of requests.entries())
      expect(comparable(ours(request)), JSON.stringify(request.log)).toEqual(comparable(replies[index]));
    expect(new Set(replies.map(({ resolved }) => resolved))).toEqual(new Set([true, false]));
  },
);
