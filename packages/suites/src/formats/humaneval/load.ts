import { type BlobSet, parseInput } from '@evalfarm/shared';
import * as z from 'zod';
import type { LoadedTest } from '../../compile.ts';
import { HUMANEVAL_CHECK, HUMANEVAL_FILE } from '../check-data.ts';
import { stemOf } from '../format.ts';
import { compileRow, type RowFormat } from '../rows.ts';

const problemSchema = z.object({
  task_id: z.union([z.string(), z.int().transform(String)]),
  prompt: z.string(),
  entry_point: z.string().regex(/^[A-Za-z_]\w*$/, 'expected the name of a Python function'),
  test: z.string().regex(/^def check\b/m, 'expected Python that defines check(candidate)'),
  canonical_solution: z.string().optional(),
  /** Not one of HumanEval's fields. It adds the modules that a problem imports. */
  install: z.string().nullish(),
});

export const humanEval: RowFormat = {
  matches: ({ fields }) => 'entry_point' in fields || 'canonical_solution' in fields,

  list({ fields, place }, _index, file) {
    const problem = parseInput(problemSchema, fields, place);
    return {
      suite: stemOf(file),
      name: problem.task_id,
      tags: [],
      place,
      compile: (blobs) => compileProblem(problem, { file, place }, blobs),
    };
  },
};

async function compileProblem(
  { task_id, prompt, entry_point, test, canonical_solution, install }: z.infer<typeof problemSchema>,
  from: { file: string; place: string },
  blobs: BlobSet,
): Promise<LoadedTest> {
  const written = {
    name: task_id,
    prompt: `Complete the function ${entry_point} in ${HUMANEVAL_FILE}, so that it does what its docstring says. The file now holds:\n\n${prompt}`,
    files: { [HUMANEVAL_FILE]: prompt },
    answerFile: { path: HUMANEVAL_FILE, function: entry_point },
    install: install || undefined,
    checks: { [HUMANEVAL_CHECK]: {} },
    solutions: canonical_solution ? { reference: { files: { [HUMANEVAL_FILE]: prompt + canonical_solution } } } : {},
  };
  return compileRow(written, { format: 'humaneval', prompt, test, entry_point }, from, blobs);
}
