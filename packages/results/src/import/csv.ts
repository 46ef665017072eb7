import { basename, dirname, resolve } from 'node:path';
import {
  endedSchema,
  errorKindSchema,
  NO_USAGE,
  parseInput,
  type Row,
  readTextBytes,
  UserError,
} from '@evalfarm/shared';
import { streamTableRows } from '@evalfarm/shared/csv';
import type { TrialRecord } from '../reports/trial-record.ts';
import { CsvResults } from './csv-results.ts';
import { CsvRow, DecimalMarks } from './csv-row.ts';
import { type ImportedTrial, importedTrialSchema } from './schema.ts';

type Fields = Partial<TrialRecord>;

const REQUIRED = ['model', 'test'];
const OPTIONAL =
  'score passed status error agent suite repeat turns duration_ms cost_usd input_tokens output_tokens'.split(' ');
const OF_EVALFARM =
  'run trial agent_version scripted ended attempts work_cost_usd original_score overrides set_aside total_input_tokens total_output_tokens'.split(
    ' ',
  );
const OF_GPTME = 'tool_format run_time eval_time total_duration commit_hash tokens_input tokens_output'.split(' ');
const WITH_DECIMALS = [
  'score',
  'original_score',
  'duration_ms',
  'cost_usd',
  'work_cost_usd',
  'run_time',
  'eval_time',
  'total_duration',
];

/**
 * Reads a CSV file with the columns model, test, and score or passed. The extra columns of evalfarm's and gptme's own
 * CSV files are read too.
 */
export async function* readCsv(file: string): AsyncGenerator<ImportedTrial> {
  const bytes = readTextBytes(file);
  const rows = (): AsyncIterable<Row> =>
    streamTableRows(bytes, file, REQUIRED, [...OPTIONAL, ...OF_EVALFARM, ...OF_GPTME]);
  // The rows are parsed twice, since keeping them takes a hundred times the memory of the file.
  const { first, runId, repeats, ambiguousColumns } = await survey(rows(), file);
  if (!first) return;
  const run = { run: runId, ...(isGptme(first) && gptmeRun(file)) };
  // The other columns of those two programs are known, and not worth a warning.
  const columns = isGptme(first) || isEvalfarmExport(first) ? [] : Object.keys(first.raw.fields);
  const ignoredColumns = columns.filter((column) => column && ![...REQUIRED, ...OPTIONAL].includes(column));
  let index = 0;
  for await (const row of rows()) {
    const fields = Object.assign({}, run, fieldsOf(new CsvRow(row, ambiguousColumns)), { repeat: repeats[index++] });
    yield { place: row.place, ignoredColumns, record: parseInput(importedTrialSchema, fields, row.place) };
  }
}

/** What only the whole file can tell. */
interface Survey {
  first: CsvRow | undefined;
  /** For the rows that name no run. */
  runId: string;
  /** Each row's repeat. */
  repeats: number[];
  ambiguousColumns: string[];
}

async function survey(rows: AsyncIterable<Row>, file: string): Promise<Survey> {
  const marks = new DecimalMarks(WITH_DECIMALS);
  const results = new CsvResults();
  let first: CsvRow | undefined;
  for await (const raw of rows) {
    const row = new CsvRow(raw, []);
    if (!row.has('score') && !row.has('passed'))
      throw new UserError(
        `${file} has no column named score or passed. It has: ${Object.keys(raw.fields).join(', ')}.`,
      );
    first ??= row;
    marks.add(raw);
    results.add(fieldsOf(row), raw.place);
  }
  return { first, ...results.end(), ambiguousColumns: marks.ambiguousColumns };
}

function fieldsOf(row: CsvRow): Fields {
  return Object.assign(commonFields(row), isGptme(row) && gptmeFields(row));
}

function isGptme(row: CsvRow): boolean {
  return row.has('passed') && row.has('run_time') && row.has('eval_time');
}

function isEvalfarmExport(row: CsvRow): boolean {
  return row.has('status') && row.text('trial')?.startsWith(`${row.text('run')}.`) === true;
}

function commonFields(row: CsvRow): Fields {
  const isExport = isEvalfarmExport(row);
  for (const column of isExport ? ['test'] : REQUIRED) if (!row.text(column)) throw row.invalidValue(column, 'a name');
  return {
    ...(isExport && {
      run: row.text('run'),
      agentVersion: row.text('agent_version'),
      scripted: row.boolean('scripted'),
      ended: parseInput(endedSchema.optional(), row.text('ended')?.toLowerCase(), `${row.raw.place}: ended`),
      attempts: row.integer('attempts'),
      totalUsage: usageOf(row.integer('total_input_tokens'), row.integer('total_output_tokens')) ?? undefined,
      workCostUsd: row.has('work_cost_usd') ? (row.number('work_cost_usd') ?? null) : undefined,
      judgeCostUsd: row.has('judge_cost_usd') ? (row.number('judge_cost_usd') ?? null) : undefined,
    }),
    suite: row.text('suite'),
    test: row.text('test'),
    agent: row.text('agent') ?? 'imported',
    model: row.text('model'),
    repeat: row.integer('repeat'),
    turns: row.integer('turns'),
    durationMs: row.number('duration_ms'),
    costUsd: row.number('cost_usd'),
    usage: usageOf(row.integer('input_tokens'), row.integer('output_tokens')),
    ...outcomeFields(row),
    ...(isExport && overrideFields(row)),
  };
}

/** The file has no checks, so a trial's overrides become one of the whole trial, with their text as its reason. */
function overrideFields(row: CsvRow): Fields {
  const [score, originalScore, setAside] = [row.score('score'), row.score('original_score'), row.text('set_aside')];
  const fields: Fields = setAside ? { setAside: { reason: setAside, by: null, at: null } } : {};
  if (score === undefined || originalScore === undefined) return fields;
  // Whatever shows the override puts these words before its reason again.
  const reason = row.text('overrides')?.replace(/^the whole trial: [\d.]+ → [\d.]+ — /m, '');
  const decision = { reason: reason ?? 'the file gives no reason', by: null, at: null };
  return {
    ...fields,
    overrides: [{ check: null, score, original: { score: originalScore, reason: null }, ...decision }],
    original: { score: originalScore, passed: originalScore === 1 },
  };
}

function outcomeFields(row: CsvRow): Fields {
  const [given, passed, status] = [row.score('score'), row.boolean('passed'), row.text('status')?.toLowerCase()];
  const score = given ?? (passed === undefined ? undefined : Number(passed));
  if (status === 'pending' || status === 'cancelled') return { status };
  if (score !== undefined && status !== 'error') return { status: 'scored', score, passed: passed ?? score === 1 };
  const errorText = row.text('error') ?? 'the file gives no score';
  const kind = errorKindSchema.options.find((one) => errorText.startsWith(`${one}: `));
  return { status: 'error', error: { kind: kind ?? 'worker', message: errorText.slice(kind ? kind.length + 2 : 0) } };
}

function usageOf(inputTokens: number | undefined, outputTokens: number | undefined): Fields['usage'] {
  if (inputTokens === undefined && outputTokens === undefined) return null;
  return { ...NO_USAGE, inputTokens: inputTokens ?? 0, outputTokens: outputTokens ?? 0 };
}

function gptmeFields(row: CsvRow): Fields {
  // Older files have no column for the tool format, and put it after the model's name.
  const [, model, suffix] = /^(.+?)(?:@(markdown|xml|tool))?$/is.exec(row.text('model') ?? '') ?? [];
  const format = (/\w+/.exec(row.text('tool_format')?.normalize('NFKC') ?? '')?.[0] ?? suffix)?.toLowerCase();
  const seconds = row.number('total_duration');
  // gptme also records a failure when the provider or its own harness broke. Then both times are zero or missing.
  const wasGraded = row.boolean('passed') || row.number('run_time') || row.number('eval_time');
  const error = { kind: 'worker', message: 'never graded: gptme records no run time and no check time' } as const;
  return {
    suite: 'gptme',
    agent: format ? `gptme:${format}` : 'gptme',
    model,
    agentVersion: row.text('commit_hash'),
    durationMs: seconds === undefined ? null : Math.round(1000 * seconds),
    usage: usageOf(row.integer('tokens_input'), row.integer('tokens_output')),
    ...(!wasGraded && { status: 'error', score: null, passed: null, error }),
  };
}

/** gptme names a run's folder after its start time, as in 20241227_022539Z. */
function gptmeRun(file: string): Fields {
  const folder = basename(dirname(resolve(file)));
  const runStarted = folder.replace(/^(\d{4})(\d\d)(\d\d)_(\d\d)(\d\d)(\d\d)Z$/, '$1-$2-$3T$4:$5:$6Z');
  return runStarted === folder ? {} : { run: `gptme-${folder}`, runStarted };
}
