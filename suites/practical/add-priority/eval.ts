import {
  allOf,
  type CheckContext,
  type CommandOutput,
  type CommandRun,
  type Comparison,
  defineTest,
  type GeneratedCheck,
  generated,
  pythonScript,
  type Random,
  sameText,
  sequence,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { adapt } from '../inputs.ts';

interface Task {
  id: number;
  title: string;
  done: boolean;
}

interface Session {
  /** The file at the start, in the old format. With null, there is none. */
  old: Task[] | null;
  commands: string[][];
  /** Without it, the app uses tasks.json. */
  path?: string;
}

/** What a command must print. Of one that changes tasks, only whether it succeeds is settled. */
type Outcome = string[] | 'succeeds' | 'fails';

const PRIORITIES = ['high', 'normal', 'low'];
/** Any trimming, escaping or cutting changes this one. */
const AWKWARD = ` Café  "run", 100% {0} \\ 🏃 --priority low\n${'far '.repeat(70)}`;
const TITLES = ['Sweep', AWKWARD, 'Aim (high)', 'Dust (low)', 'low', '=1+1', ''];
const PATH = 'lists/todo.json';
/** A session on this file finds the folder as the one before left it. */
const SECOND_PATH = 'lists/work.json';
/** The highest ids of old files. The three that follow gain a digit, and may be far from the rest. */
const LAST_IDS = [97, 10 ** 15 - 3];

function outcomesOf({ old, commands }: Session): Outcome[] {
  const tasks = (old ?? []).map((task) => ({ ...task, priority: 'normal' })).sort((a, b) => a.id - b.id);
  const append = (title: string, priority: string): unknown =>
    tasks.push({ id: (tasks.at(-1)?.id ?? 0) + 1, title, done: false, priority });
  const field = (text: string): string => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

  return commands.map((args) => {
    const [name, first = '', second = '', priority = second ? '' : 'normal'] = args.filter((arg) => arg !== '--');
    if (name === 'list')
      return PRIORITIES.flatMap((rank) => tasks.filter((task) => task.priority === rank)).map(
        (task) =>
          `[${task.done ? 'x' : ' '}] ${task.id} ${task.title}${task.priority === 'normal' ? '' : ` (${task.priority})`}`,
      );
    if (name === 'export')
      return [
        'id,title,done,priority',
        ...tasks.map((task) => `${task.id},${field(task.title)},${task.done ? 'yes' : 'no'},${task.priority}`),
      ];
    const task = tasks.find(({ id }) => String(id) === first);
    if (name === 'add' && PRIORITIES.includes(priority)) append(first, priority);
    else if (name === 'add' || !task) return 'fails';
    else if (name === 'repeat') append(task.title, task.priority);
    else if (name === 'rename') task.title = second;
    else task.done = true;
    return 'succeeds';
  });
}

function runsOf({ old, commands, path }: Session): CommandRun[] {
  const files = {
    ...(path !== SECOND_PATH && { lists: null }),
    'lists/.keep': '',
    [path ?? 'tasks.json']: old && JSON.stringify(old, null, 2),
  };
  return commands.map((args, index) => ({
    args,
    ...(path && { env: { TODO_FILE: path } }),
    ...(index === 0 && { files }),
  }));
}

/** The sessions run one after another, in one batch. */
function behaves(input: (random: Random) => Session[]): GeneratedCheck {
  return generated({
    input,
    program: adapt(sequence(pythonScript('todo.py')), (sessions: Session[]) => sessions.flatMap(runsOf)),
    oracle: (sessions) => sessions.flatMap(outcomesOf),
    compare: (outputs, outcomes, sessions) =>
      allOf(
        ...sessions
          .flatMap(({ commands }) => commands)
          .map((args, index) => {
            const [output, outcome] = [outputs[index] as CommandOutput, outcomes[index]];
            const { score, reason } = allOf(
              verdict((output.exitCode !== 0) === (outcome === 'fails'), `it exited with ${output.exitCode}`),
              ...(Array.isArray(outcome) ? [sameText(output, outcome.join('\n'))] : []),
            );
            return verdict(score === 1, `command ${index + 1}, "${args.join(' ').slice(0, 80)}": ${reason}`);
          }),
      ),
    count: 1,
    timeoutMs: 30_000,
  });
}

/** A task with each title, and with the ids out of order. */
function oldTasks({ shuffle }: Random, lastId: number): Task[] {
  const ids = [7, lastId, 2, 30, 0, 5, 11];
  return shuffle(TITLES).map((title, index) => ({ id: ids[index] ?? 0, title, done: index % 2 === 0 }));
}

/** A session on each kind of old file. `commands` gets the ids of the first three new tasks. */
function onOldFiles(random: Random, commands: (newIds: string[]) => string[][]): Session[] {
  return LAST_IDS.map((lastId) => ({
    path: PATH,
    old: oldTasks(random, lastId),
    commands: commands([1, 2, 3].map((step) => String(lastId + step))),
  }));
}

function add(title: string, priority?: string): string[] {
  return ['add', title, ...(priority === undefined ? [] : ['--priority', priority])];
}

/** Adds a task with each of these priorities, in any order. */
function adds({ shuffle }: Random, priorities = PRIORITIES, titles = shuffle(TITLES)): string[][] {
  return shuffle(priorities).map((priority, index) => add(titles[index % titles.length] ?? '', priority));
}

const MANY_TASKS = Array.from({ length: 1100 }, (_, index) => ({
  id: 1100 - index,
  title: ['Nap', 'Milk, eggs', '"Nap" again', 'Two\nlines'][index % 4] ?? '',
  done: index % 3 === 0,
}));

const worksAsBefore = behaves((random) => [
  { old: null, commands: [['list'], ['add', '--', '-5 degrees'], ['list']] },
  { old: [], commands: [add('Polish'), ['list']] },
  { old: MANY_TASKS, commands: [['done', '1001'], ['list']] },
  {
    old: oldTasks(random, 97),
    commands: [
      ['list'],
      ...random.shuffle([
        ['repeat', '7'],
        ['repeat', '0'],
        ['done', '30'],
        ['done', '7'],
        ['rename', '5', 'Mop'],
        ['rename', '0', 'Dry'],
        ['add', 'Polish'],
        ['done', '3'],
        ['repeat', '3'],
        ['rename', '3', 'Lost'],
      ]),
      ['list'],
    ],
  },
]);

/** A solution may upgrade an old file, but listing never needed the right to write it. */
async function listsReadOnly({ exec }: CheckContext): Promise<Comparison> {
  const stdin = JSON.stringify([{ id: 4, title: 'Nap', done: true }]);
  const command = 'cat > archive.json; chmod a-w archive.json; TODO_FILE=archive.json python3 todo.py list';
  const { score, reason } = sameText(await exec(command, { stdin }), '[x] 4 Nap');
  return verdict(score === 1, `"list" on a read-only file: ${reason}`);
}

export default defineTest({
  tags: ['cross-file'],
  prompt: `Give the tasks in this to-do app a priority: low, normal or high.

- "python3 todo.py add TITLE --priority high" sets it, and the default is normal. Any other value is refused with a
  non-zero exit status, and adds nothing.
- "list" shows high tasks first, then normal, then low, and orders by id within each. High and low tasks get their
  priority at the end of the line, as in "[ ] 3 Pay rent (high)". The lines of normal tasks stay as they are.
- "export" gets a last column, "priority", and stays in the order of ids.
- A task keeps its priority through the other commands, and a copy made by "repeat" has the same one.

People already have task files like tasks.json. Those must keep working, and their tasks count as normal.`,
  checks: {
    'lists by priority, then by id': behaves((random) => [
      ...onOldFiles(random, () => [...adds(random, [...PRIORITIES, 'high', 'low']), ['list']]),
      {
        path: PATH,
        old: null,
        commands: [
          add('Dust (low)', 'low'),
          add('Aim (high)', 'high'),
          ['list'],
          add('high'),
          add(AWKWARD, 'high'),
          add('', 'low'),
          ['list'],
        ],
      },
    ]),
    'exports the priority in the order of ids': behaves((random) => [
      { path: PATH, old: null, commands: [['export'], add(AWKWARD, 'low'), add('Aim (high)'), ['export']] },
      { path: SECOND_PATH, old: MANY_TASKS, commands: [add('Wake', 'high'), ['export'], ['list']] },
      ...onOldFiles(random, () => [['export'], ...adds(random), ['export']]),
    ]),
    'done and rename keep the priority': behaves((random) =>
      onOldFiles(random, (newIds) => {
        const done = newIds.map((id) => ['done', id]);
        const renames = (titles: string[]): string[][] =>
          newIds.map((id, index) => ['rename', id, titles[index] ?? '']);
        return [
          ...adds(random, PRIORITIES, ['Sweep']),
          ...renames(random.shuffle(['Sweep', 'Aim (high)', 'Dust (low)'])),
          ['list'],
          ...done,
          ['list'],
          ...random.shuffle([...renames(random.shuffle([AWKWARD, 'low', ''])), ...done.slice(1), ['done', '30']]),
          ['list'],
          ['export'],
        ];
      }),
    ),
    'repeat copies the priority': behaves((random) =>
      onOldFiles(random, (newIds) => {
        const repeats = (...others: string[]): string[][] =>
          random.shuffle([...newIds, ...others]).map((id) => ['repeat', id]);
        const firstCopy = String(Number(newIds.at(-1)) + 1);
        // The tasks share a title, so only the id says which one is meant.
        return [
          ...adds(random, PRIORITIES, [AWKWARD]),
          ...repeats(),
          ...newIds.map((id) => ['done', id]),
          ...repeats('7', firstCopy),
          ['list'],
          ['export'],
        ];
      }),
    ),
    'refuses only unknown priorities': behaves((random) => [
      { path: PATH, old: null, commands: [add('Sweep', 'urgent'), ['list']] },
      {
        path: PATH,
        old: oldTasks(random, 97),
        commands: [
          ...adds(random, [
            ...PRIORITIES,
            'medium',
            'HIGH',
            'Low',
            'hi',
            'n',
            'highest',
            ' low',
            'low\n',
            '1',
            '',
            '__doc__',
          ]),
          ['add', 'Sweep', '--priority'],
          ['list'],
        ],
      },
    ]),
    'old task files work as before': {
      weight: 0,
      check: async (context) => allOf(await worksAsBefore(context), await listsReadOnly(context)),
    },
  },
  solutions: {
    wrong: {
      // Misses the places that build a task from another.
      partial: mutant(
        'actions.py',
        ['replace(task, done=True)', 'Task(task.id, task.title, True)'],
        ['original.title, original.priority)', 'original.title)'],
      ),
      'breaks-old-files': mutant('store.py', ['row.get("priority", "normal")', 'row["priority"]']),
      'sorts-by-name': mutant('views.py', ['PRIORITIES.index(task.priority)', 'task.priority']),
      'rank-and-id-in-one-number': mutant('views.py', [
        '(task.priority), task.id',
        '(task.priority) * 10**9 + task.id',
      ]),
      'export-by-priority': mutant('views.py', ['key=lambda task: task.id', 'key=urgency']),
      'accepts-anything': mutant('todo.py', ['choices=PRIORITIES, ', '']),
    },
  },
});
