import { type BlobSet, commandText, DEFAULT_LIMITS, parseInput, shellQuote, UserError } from '@evalfarm/shared';
import * as z from 'zod';
import { CASE_CHECKS } from '../../authoring/cases.ts';
import type { LoadedTest } from '../../compile.ts';
import { stemOf } from '../format.ts';
import { compileRow, type RowFormat } from '../rows.ts';

export const CASE_COLUMNS = ['question', 'expected'];

const text = z
  .union([z.string(), z.number(), z.boolean()], {
    error: ({ input }) => (input === undefined || input === null ? 'is required' : 'expected text'),
  })
  .transform((value) => String(value).trim());

const WHOLE_NUMBER = 'expected a whole number of 1 or more';

function numberOf(written: string): number {
  return Number(written.replace(',', '.'));
}

/** Other fields, such as the author's notes, are ignored. */
const caseSchema = z.object({
  name: text.nullish(),
  id: text.nullish(),
  question: text.pipe(commandText),
  expected: text.pipe(commandText),
  max_turns: text
    // A spreadsheet may write 3 as 3.0, 3,00 or 3E+00. But 3.000 could be three thousand.
    .refine(
      (written) =>
        /^(\+?0*[1-9]\d{0,5}([.,]00?)?|[1-9](\.\d+)?e\+?0?[0-5])?$/i.test(written) &&
        Number.isInteger(numberOf(written)),
      WHOLE_NUMBER,
    )
    .transform((written) => numberOf(written) || undefined)
    .nullish(),
});

export const questionCases: Pick<RowFormat, 'list'> = {
  list({ fields, place }, index, file) {
    // Unknown fields are ignored, so a misspelt max_turns would silently let every case pass that check.
    const misspelt = Object.keys(fields).find(
      (field) => field !== 'max_turns' && /^max.*turn|^turns?(_limit|_max)?$/.test(field),
    );
    if (misspelt && !('max_turns' in fields))
      throw new UserError(`${place}: unknown field "${misspelt}". Name it max_turns.`);
    const written = parseInput(caseSchema, fields, place);
    const name = written.name || `${stemOf(file)}-${written.id || index + 1}`;
    return {
      suite: stemOf(file),
      name,
      tags: [],
      place,
      compile: (blobs) => compileCase({ ...written, name }, { file, place }, blobs),
    };
  },
};

async function compileCase(
  { name, question, expected, max_turns }: z.infer<typeof caseSchema>,
  from: { file: string; place: string },
  blobs: BlobSet,
): Promise<LoadedTest> {
  const test = {
    name,
    prompt: question,
    checks: { [CASE_CHECKS.answer]: {}, [CASE_CHECKS.turns]: { weight: 0 }, [CASE_CHECKS.stop]: { weight: 0 } },
    solutions: { reference: `printf '%s\\n' ${shellQuote(expected)}` },
    // max_turns is checked afterwards, so the limit that stops the agent must be higher.
    limits: { maxTurns: DEFAULT_LIMITS.maxTurns + (max_turns ?? 0) },
  };
  const loaded = await compileRow(test, { format: 'case', expected, max_turns: max_turns ?? undefined }, from, blobs);
  return { ...loaded, builtInChecks: [CASE_CHECKS.turns, CASE_CHECKS.stop] };
}
