import { allOf, type Check, type Comparison, defineTest, generated, pythonFunction, verdict } from 'evalfarm';
import { mutant } from '../../support.ts';
import { eachInPython, type Outcome } from '../batch.ts';
import {
  COMMANDS,
  EXISTING,
  REBALANCING,
  RETRACTING,
  randomOldFile,
  randomRebalancing,
  randomSession,
  SETTLING,
} from './sessions.ts';

/** Gives what each command printed, in the notation of sessions.ts. */
const RUN = `
import contextlib, io, os, runpy, sys, tempfile
import old_stockroom.cli
with contextlib.suppress(ImportError):
    import stockroom.cli

def printed(path, command):
    package = "old_stockroom" if command.startswith("old ") else "stockroom"
    sys.argv = [package, path, *command.removeprefix("old ").split()]
    status = 0
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        try:
            runpy.run_module(package, run_name="__main__")
        except SystemExit as stop:
            status = stop.code or 0
    if status == 1 and err.getvalue() and not out.getvalue():
        return "refused"
    return f"exit {status}" if status else " | ".join(out.getvalue().splitlines())

def run(commands):
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "state.json")
        return [printed(path, command) for command in commands]`;

type Step = [command: string, expected?: string];

function stepsOf(session: string): Step[] {
  return session.split(/\n|; /).map((step) => step.split('=>').map((part) => part.trim()) as Step);
}

function judge(outcome: Outcome | undefined, steps: Step[]): Comparison {
  if (!outcome || 'error' in outcome) return verdict(false, outcome?.error ?? 'it gave no result');
  return allOf(
    ...steps.map(([command, expected], index) => {
      const got = (outcome.value as string[])[index] ?? '';
      const isRight = expected === undefined ? !/^(refused|exit )/.test(got) : got === expected;
      return verdict(isRight, `command ${index + 1}, ${command}: expected "${expected ?? 'success'}", got "${got}"`);
    }),
  );
}

function sessions(named: Record<string, string>): Check {
  const entries = Object.entries(named);
  const inputs = entries.map(([, session]) => stepsOf(session).map(([command]) => command));
  return {
    weight: entries.length,
    group: async (context) => {
      const outcomes = await eachInPython(context, RUN, inputs);
      return Object.fromEntries(entries.map(([name, session], at) => [name, judge(outcomes[at], stepsOf(session))]));
    },
  };
}

export default defineTest({
  tags: ['python', 'specification'],
  limits: { timeout: '30m', maxTurns: 120, checkTimeout: '2m' },
  prompt:
    'Add orders and reservations to stockroom, as docs/reservations.md specifies. Scripts read what it prints, so follow the formats exactly. Whatever the specification does not change must work as it does today. Use only the standard library.',
  checks: {
    'new commands': sessions(COMMANDS),
    settling: sessions(SETTLING),
    'existing commands': sessions(EXISTING),
    rebalancing: sessions(REBALANCING),
    retracting: sessions(RETRACTING),
    'any commands': {
      weight: 10,
      usesReference: true,
      check: generated({
        count: 56,
        input: (random) => [
          random.pick([randomSession, randomRebalancing, randomRebalancing, randomOldFile, randomOldFile])(random),
        ],
        program: pythonFunction(`${RUN}\n\nrun`),
        oracle: 'reference',
      }),
    },
  },
  solutions: {
    wrong: {
      'hard-coded': `sed -i 's/^REPORTS = {/&"show": lambda state, key: ["o7 partial", "hamper 2\\/3 J1:2 T4:3 T2:1", "tea 0\\/5"], /' stockroom/cli.py`,
      'ships-what-is-reserved': mutant('stockroom/commands.py', ['orders.free(state, lot)', 'lot.quantity']),
      'moves-more-than-it-must': mutant('stockroom/rebalancing.py', [' + base ** len(cells)', '']),
      'guesses-a-reading': mutant('stockroom/readings.py', ['return found', 'return sorted(found)[-1:]']),
      'forgets-the-readings': mutant('stockroom/cli.py', [
        'remember(current, name, possible)',
        'remember(current, name, entry.get("readings"))',
      ]),
      'cuts-the-first-in-the-queue': mutant('stockroom/orders.py', ['in reversed(', 'in list(']),
    },
  },
});
