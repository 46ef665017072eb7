// The functions that write a test. The code behind them is loaded on demand, since most callers never need it.
import type { CommitTest, FromCommitOptions } from './ai-eval/from-commit.ts';
import type { GeneratedEval, GenerateEvalOptions } from './ai-eval/generate.ts';
import type { ProjectOptions } from './ai-eval/project.ts';
import { checkOptions, checkText } from './check-options.ts';

/**
 * Has a model write a test harness for a requirement.
 * `run({ suites: ['ai-eval'] })` then asks agents to make it pass.
 */
export async function generateEval(requirement: string, options: GenerateEvalOptions = {}): Promise<GeneratedEval> {
  checkText('generateEval', { requirement });
  return (await import('./ai-eval/generate.ts')).generateEval(requirement, options);
}

/** Saves the project's current harness as a test for a suite, in a new or empty folder. */
export async function saveEval(folder: string, options: ProjectOptions = {}): Promise<{ ok: true; saved: string }> {
  checkText('saveEval', { folder });
  return (await import('./ai-eval/generate.ts')).saveEval(folder, options);
}

/** Turns a commit that fixed something and changed tests into a test folder. */
export async function fromCommit(commit: string, options: FromCommitOptions = {}): Promise<CommitTest> {
  checkText('fromCommit', { commit });
  checkOptions('fromCommit', options);
  return (await import('./ai-eval/from-commit.ts')).fromCommit(commit, options);
}
