import { productPath } from '@evalfarm/shared';
import { defaultImage } from '../services/engine.ts';
import { docker } from './docker.ts';
import { fixture } from './project.ts';

export const SWEBENCH_IMAGE = 'evalfarm-test-swebench';
export const FIX_DOUBLE = "sed -i '6s/n$/2 * n/' calc.py";
export const FIX = `${FIX_DOUBLE}; sed -i '10s/n$/-n/' calc.py`;

export function buildSweBenchImage() {
  const base = `BASE=${defaultImage()}`;
  docker(
    'build',
    '-q',
    '--network',
    'none',
    '--build-arg',
    base,
    '-t',
    SWEBENCH_IMAGE,
    productPath('tests/fixtures/swebench'),
  );
}

/** A row as SWE-bench has them, for the image of tests/fixtures/swebench. */
export function instanceRow(id, more = {}) {
  return {
    instance_id: id,
    repo: 'sample/calc',
    problem_statement: 'double and negate return their argument.',
    hints_text: 'THE HINT',
    patch: fixture('swebench/gold.diff'),
    FAIL_TO_PASS: JSON.stringify(['tests/test_calc.py::test_double', 'tests/test_calc.py::test_negate']),
    PASS_TO_PASS: ['tests/test_calc.py::test_add'],
    image: SWEBENCH_IMAGE,
    eval_script: fixture('swebench/eval.sh'),
    log_parser: 'parse_log_pytest',
    eval_type: 'pass_and_fail',
    ...more,
  };
}

/** A model that runs the script between the issue's tags. */
export function scriptInIssue({ prompt }) {
  return [/<issue>\n(.*)\n<\/issue>/s.exec(prompt)[1]];
}
