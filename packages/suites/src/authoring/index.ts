import type { Check, FolderTest, JudgedCheck, Suite, Test } from './types.ts';

export { shellQuote } from '@evalfarm/shared/text';
export * from './answers.ts';
export { type AgentReply, type QuestionCase, runEvalSuite } from './cases.ts';
export {
  allOf,
  type Comparison,
  type DataOptions,
  jsonOf,
  type LineOptions,
  numbersIn,
  type Printed,
  sameData,
  sameJson,
  sameLines,
  sameNumber,
  sameText,
  succeeded,
  textMeets,
  verdict,
} from './compare.ts';
export * from './contains.ts';
export { evalNode, evalPython } from './evaluate.ts';
export { type GeneratedCheck, type GeneratedOptions, generated } from './generated/check.ts';
export {
  type CommandInput,
  type CommandOutput,
  type CommandProgram,
  type CommandRun,
  command,
  type ExpectedOutput,
  pythonScript,
  sameOutput,
  sequence,
} from './generated/commands.ts';
export { nodeFunction, pythonFunction, raises } from './generated/functions.ts';
export type { Program } from './generated/program.ts';
export type { Length, Random } from './generated/random.ts';
export { type JunitOptions, junit } from './junit.ts';
export * from './node-test.ts';
export * from './pytest.ts';
export * from './speed.ts';
export type { RunnerOptions } from './test-cases.ts';
export type * from './types.ts';

/** A check that the model of `--judge` decides, by default on the agent's answer. */
export function judged(
  rubric: JudgedCheck['rubric'],
  options: Pick<JudgedCheck, 'text'> & { weight?: number } = {},
): Check {
  return { ...options, rubric };
}

export function defineSuite(suite: Suite): Suite {
  return suite;
}

export function defineTest(test: Test): Test;
export function defineTest(test: FolderTest): FolderTest;
export function defineTest(test: FolderTest): FolderTest {
  return test;
}
