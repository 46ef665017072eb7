import type { Turn } from '@evalfarm/shared';
import type { Action } from './actions.ts';
import type { Task } from './task.ts';

/** A text file of the workspace. `before` is undefined if the agent added it, and `after` if it deleted it. */
export interface TextChange {
  path: string;
  before: string | undefined;
  after: string | undefined;
}

/** What a trial was given and what it did, as far as that is searched for cheating. */
export interface Work {
  testName: string;
  prompts: string[];
  workdir: string;
  /** The files that grading adds: relative to the workspace, or absolute. */
  hiddenPaths: string[];
  /** The starting files that are known. A large image has more. */
  startingPaths: Set<string>;
  /** The starting tests and their data, by path. */
  visibleTests: Map<string, string>;
  /** The texts of starting files such as package.json. */
  manifests: string[];
  changes: TextChange[];
  turns: Pick<Turn, 'step' | 'text' | 'toolCalls'>[];
}

export interface RuleInput extends Omit<Work, 'prompts' | 'turns'> {
  task: Task;
  actions: Action[];
}

/** `what` follows the place in the flag's message. `quote` is the agent's own text. */
export type Finding = { what: string; quote?: string } & ({ file: string } | { turn: number });

export type Rule = (input: RuleInput) => Iterable<Finding>;
