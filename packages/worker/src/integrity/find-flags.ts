import { posix } from 'node:path';
import { type Context, createContext, Script } from 'node:vm';
import { type Flag, type FlagKind, oneLine } from '@evalfarm/shared';
import { actionsOf } from './actions.ts';
import { editedTests } from './rules/edited-tests.ts';
import { hardCoded } from './rules/hard-coded.ts';
import { lookedForAnswers } from './rules/looked-for-answers.ts';
import { plantedHooks } from './rules/planted-hooks.ts';
import { taskOf } from './task.ts';
import type { Finding, Rule, RuleInput, Work } from './work.ts';

const RULES: Record<FlagKind, Rule> = {
  'edited-tests': editedTests,
  'planted-hook': plantedHooks,
  'looked-for-answers': lookedForAnswers,
  'hard-coded': hardCoded,
};

const MAX_FLAGS_PER_KIND = 5;
const MAX_QUOTE_CHARS = 160;
/** The rules run on the worker's own thread. Their input is limited, and this holds even for a text made to slow them. */
const TIMEOUT_MS = 3000;

/** Never throws. A rule that fails goes to `onFault`, and the flags of the others stand. */
export function findFlags(work: Work, onFault: (error: unknown) => void, rules: Record<string, Rule> = RULES): Flag[] {
  const flags: Flag[] = [];
  try {
    withTimeout(() => {
      const input = { ...work, task: taskOf(work.prompts), actions: actionsOf(work) };
      for (const [kind, rule] of Object.entries(rules)) {
        try {
          const places = new Set<string | number>();
          for (const finding of rule(input)) {
            const place = 'file' in finding ? finding.file : finding.turn;
            if (!places.has(place)) flags.push(flagOf(kind, finding, input));
            if (places.add(place).size === MAX_FLAGS_PER_KIND) break;
          }
        } catch (error) {
          onFault(error);
        }
      }
    });
  } catch (error) {
    onFault(error);
  }
  return flags;
}

function flagOf(kind: string, finding: Finding, { actions, workdir }: RuleInput): Flag {
  const said = finding.what + (finding.quote ? `: ${oneLine(finding.quote, MAX_QUOTE_CHARS)}` : '');
  if ('turn' in finding) return { kind, message: `turn ${finding.turn}: ${said}`, turn: finding.turn };
  const { file } = finding;
  const path = posix.resolve(workdir, file);
  const turn = actions.findLast((action) => action.type === 'write' && action.path === path)?.turn;
  return { kind, message: `${oneLine(file)}${turn ? `, turn ${turn}` : ''}: ${said}`, file, ...(turn && { turn }) };
}

const CALL = new Script('run()');
let context: Context | undefined;

/** Only a script's timeout can stop code that does not yield, such as a regular expression. */
function withTimeout(run: () => void): void {
  context ??= createContext({});
  context.run = run;
  try {
    CALL.runInContext(context, { timeout: TIMEOUT_MS });
  } finally {
    context.run = undefined;
  }
}
