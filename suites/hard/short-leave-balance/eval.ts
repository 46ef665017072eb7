import { type Check, type CheckContext, defineTest } from 'evalfarm';
import { mutant } from '../../support.ts';
import { eachInPython, gave, judgeCases, type Outcome } from '../batch.ts';
import { ATTENDANCE, CARE, type Case, PAY, PLANNING } from './cases.ts';
import sample from './files/data/october.json';
import ordinaryReports from './ordinary-reports.json';

const RUN = `
import contextlib, io, json, runpy, sys, tempfile
with contextlib.suppress(ImportError):
    import rota.cli

def report(path, command):
    sys.argv = ["rota", path, *command.split()]
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
        with contextlib.suppress(SystemExit):
            runpy.run_module("rota", run_name="__main__")
    return out.getvalue().splitlines()

def run(given):
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(given["data"], file)
        file.flush()
        return {command: report(file.name, command) for command in given["commands"]}`;

const STAFF = [{ id: 'ann' }, { id: 'bob' }, { id: 'cat', agency: 'Relief' }];

function inputOf({ zone = 'Europe/London', holidays, data, reports }: Case): object {
  const staff = STAFF.map((person) => ({ ...person, site: 'elm', rate: 1200 }));
  return { data: { sites: [{ id: 'elm', zone, holidays }], staff, ...data }, commands: Object.keys(reports) };
}

function reportsOf(cases: Record<string, Case>): Check {
  const runIn =
    (context: CheckContext) =>
    (inputs: unknown[]): Promise<Outcome[]> =>
      eachInPython(context, RUN, inputs);
  return {
    weight: Object.keys(cases).length,
    group: (context) => judgeCases(cases, runIn(context), inputOf, ({ reports }) => reports),
  };
}

export default defineTest({
  tags: ['python', 'debugging'],
  limits: { timeout: '45m', maxTurns: 200, checkTimeout: '2m' },
  prompt: `A carer says that her leave balance is short, and she is right. By docs/rules.md,

    python3 -m rota data/october.json balance ann 2030-10-31

should say "accrued 2h54", and it says 2h46.

Find out what brings that about. I doubt that the people who wrote this program ever gave it a thought, so fix it as a kind: wherever that circumstance or its like makes a command disagree with docs/rules.md, or refuse good data, the command must now follow the rules. That goes for every command, for a site anywhere, and for any date.

Reports that are right today must stay exactly as they are, and so must the data file's format. Use only the standard library.`,
  checks: {
    attendance: reportsOf(ATTENDANCE),
    pay: reportsOf(PAY),
    planning: reportsOf(PLANNING),
    care: reportsOf(CARE),
    'keeps the reports of ordinary days': {
      weight: 0,
      // The expected reports are those of the starting code.
      check: async (context) => {
        const [outcome] = await eachInPython(context, RUN, [{ data: sample, commands: Object.keys(ordinaryReports) }]);
        return gave(outcome, ordinaryReports);
      },
    },
  },
  equivalentMutants: [
    {
      file: 'rota/care/oncall.py',
      from: 'return next(turn for turn in range(guess + 1, guess - 3, -1) if handover(rotation, turn) <= moment)',
      to: 'return next(turn for turn in range(guess + 2, guess - 3, -1) if handover(rotation, turn) <= moment)',
      reason: 'It starts the search one turn later, and finds the same last handover.',
    },
  ],
  solutions: {
    wrong: {
      'hard-coded': `sed -i 's/^    return Balance(/    accrued = 174 if accrued == 166 else accrued\\n&/' rota/pay/accrual.py`,
      'fixes-only-lengths': `sed -i 's|(end - start) // MINUTE|int(end.timestamp() - start.timestamp()) // 60|' rota/core/times.py`,
      'days-of-24-hours': mutant('rota/core/spans.py', ['midnight(day + DAY, zone)', 'midnight(day, zone) + DAY']),
      'shows-utc': mutant('rota/core/times.py', ['moment.astimezone(zone).iso', 'moment.astimezone(timezone.utc).iso']),
    },
  },
});
