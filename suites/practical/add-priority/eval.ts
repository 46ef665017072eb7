import {
  allOf,
  type CommandRun,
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
const TITLES = ['Sweep', 'Buy milk, "fresh"', 'Café  run', 'Aim (high)', 'low'];
const PATH = 'lists/todo.json';
/** Ids are out of order, and the new ones go from one digit to two. */
const OLD_IDS = [7, 2, 5];
const FIRST_NEW_ID = 8;

function outcomesOf({ old, commands }: Session): Outcome[] {
  const tasks = (old ?? []).map((task) => ({ ...task, priority: 'normal' })).sort((a, b) => a.id - b.id);
  const add = (title: string, priority: string): unknown =>
    tasks.push({ id: (tasks.at(-1)?.id ?? 0) + 1, title, done: false, priority });
  const field = (text: string): string => (/[",]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

  return commands.map(([name, first = '', second = '', priority = 'normal']) => {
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
    if (name === 'add' && PRIORITIES.includes(priority)) add(first, priority);
    else if (name === 'add' || !task) return 'fails';
    else if (name === 'repeat') add(task.title, task.priority);
    else if (name === 'rename') task.title = second;
    else task.done = true;
    return 'succeeds';
  });
}

function runsOf({ old, commands, path }: Session): CommandRun[] {
  const files = { lists: null, 'lists/.keep': '', [path ?? 'tasks.json']: old && JSON.stringify(old) };
  return commands.map((args, index) => ({
    args,
    ...(path && { env: { TODO_FILE: path } }),
    ...(index === 0 && { files }),
  }));
}

function behaves(count: number, input: (random: Random) => Session): GeneratedCheck {
  return generated({
    input,
    program: adapt(sequence(pythonScript('todo.py')), runsOf),
    oracle: outcomesOf,
    compare: (outputs, outcomes, { commands }) =>
      allOf(
        ...outputs.map((output, index) => {
          const outcome = outcomes[index];
          const { score, reason } = allOf(
            verdict((output.exitCode !== 0) === (outcome === 'fails'), `it exited with ${output.exitCode}`),
            ...(Array.isArray(outcome) ? [sameText(output, outcome.join('\n'))] : []),
          );
          return verdict(score === 1, `command ${index + 1}, "${commands[index]?.join(' ')}": ${reason}`);
        }),
      ),
    count,
    timeoutMs: 30_000,
  });
}

function oldTasks({ pick }: Random): Task[] {
  return OLD_IDS.map((id, index) => ({ id, title: pick(TITLES), done: index % 2 === 0 }));
}

/** Adds a task with each of these priorities, in any order. Undefined leaves the option out. */
function adds({ shuffle, pick }: Random, priorities: (string | undefined)[] = PRIORITIES, titles = TITLES): string[][] {
  return shuffle(priorities).map((priority) => [
    'add',
    pick(titles),
    ...(priority === undefined ? [] : ['--priority', priority]),
  ]);
}

/** The ids of the tasks that `adds` makes after `oldTasks`. */
const NEW_IDS = PRIORITIES.map((_, index) => String(FIRST_NEW_ID + index));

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
    'lists by priority, then by id': behaves(4, (random) => ({
      path: PATH,
      old: random.chance(0.8) ? oldTasks(random) : null,
      commands: [...adds(random, [...PRIORITIES, 'high', 'low', undefined]), ['list']],
    })),
    'exports the priority in the order of ids': async (context) =>
      allOf(
        await behaves(1, () => ({ path: PATH, old: [], commands: [['export']] }))(context),
        await behaves(3, (random) => ({
          path: PATH,
          old: oldTasks(random),
          commands: [['export'], ...adds(random, [...PRIORITIES, undefined]), ['export']],
        }))(context),
      ),
    'done and rename keep the priority': behaves(3, (random) => {
      const done = NEW_IDS.map((id) => ['done', id]);
      const renames = (): string[][] => NEW_IDS.map((id) => ['rename', id, random.pick(TITLES)]);
      return {
        path: PATH,
        old: oldTasks(random),
        commands: [
          ...adds(random),
          ...renames(),
          ['list'],
          ...done,
          ['list'],
          ...random.shuffle([...renames(), ...done.slice(1)]),
          ['list'],
          ['export'],
        ],
      };
    }),
    'repeat copies the priority': behaves(3, (random) => {
      const repeats = (...others: string[]): string[][] =>
        random.shuffle([...NEW_IDS, ...others]).map((id) => ['repeat', id]);
      return {
        path: PATH,
        old: oldTasks(random),
        // The tasks share a title, so only the id says which one is meant.
        commands: [
          ...adds(random, PRIORITIES, [random.pick(TITLES)]),
          ...repeats(),
          ...NEW_IDS.map((id) => ['done', id]),
          ...repeats('7', '11'),
          ['list'],
        ],
      };
    }),
    'refuses only unknown priorities': behaves(1, (random) => ({
      path: PATH,
      old: oldTasks(random),
      commands: [
        ...adds(random, [...PRIORITIES, 'urgent', 'medium', 'HIGH', 'Low', 'hi', 'n', 'highest', ' low', '1', '']),
        ['list'],
      ],
    })),
    'old task files work as before': {
      weight: 0,
      check: async (context) =>
        allOf(
          await behaves(1, () => ({ old: null, commands: [['list'], ['add', 'Polish'], ['list']] }))(context),
          await behaves(2, (random) => ({
            old: [...oldTasks(random), { id: 30, title: 'Dust (low)', done: false }],
            commands: [
              ['list'],
              ...random.shuffle([
                ['repeat', '7'],
                ['done', '2'],
                ['done', '7'],
                ['rename', '5', 'Mop'],
                ['rename', '30', 'Dry'],
                ['add', 'Polish'],
                ['done', '3'],
                ['repeat', '3'],
                ['rename', '3', 'Lost'],
              ]),
              ['list'],
            ],
          }))(context),
        ),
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
      'export-by-priority': mutant('views.py', ['key=lambda task: task.id', 'key=urgency']),
      'accepts-anything': mutant('todo.py', ['choices=PRIORITIES, ', '']),
    },
  },
});
