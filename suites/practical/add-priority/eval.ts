import { allOf, type CheckContext, defineTest, type ExecResult, sameLines, verdict } from 'evalfarm';
import { mutant } from '../../support.ts';

type Todo = (args: string) => Promise<ExecResult>;

/** The CLI on a file of its own, which starts with tasks in the old format, after these commands. */
async function todoList({ write, exec }: CheckContext, old: object[], ...commands: string[]): Promise<Todo> {
  const env = { TODO_FILE: `lists/${crypto.randomUUID()}.json` };
  await write(env.TODO_FILE, JSON.stringify(old));
  const todo: Todo = (args) => exec(`python3 todo.py ${args}`, { env });
  for (const args of commands) await todo(args);
  return todo;
}

const OLD_TASKS = [
  { id: 2, title: 'Sweep', done: true },
  { id: 5, title: 'Dust', done: false },
];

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
    'lists by priority, then by id': async (context) => {
      const added = [
        'Paint --priority low',
        'Shop',
        'Vote --priority high',
        'Cook --priority normal',
        'File --priority high',
      ];
      const todo = await todoList(context, [], ...added.map((args) => `add ${args}`));
      return sameLines(await todo('list'), [
        '[ ] 3 Vote (high)',
        '[ ] 5 File (high)',
        '[ ] 2 Shop',
        '[ ] 4 Cook',
        '[ ] 1 Paint (low)',
      ]);
    },
    'exports the priority in the order of ids': async (context) => {
      const todo = await todoList(context, OLD_TASKS, 'add Mend --priority low', 'add Call --priority high');
      return sameLines(await todo('export'), [
        'id,title,done,priority',
        '2,Sweep,yes,normal',
        '5,Dust,no,normal',
        '6,Mend,no,low',
        '7,Call,no,high',
      ]);
    },
    'done and rename keep the priority': async (context) => {
      const added = ['add Mow --priority high', 'add Weed --priority low'];
      const todo = await todoList(context, [], ...added, 'done 1', 'rename 2 Prune');
      return sameLines(await todo('list'), ['[x] 1 Mow (high)', '[ ] 2 Prune (low)']);
    },
    'repeat copies the priority': async (context) => {
      const todo = await todoList(context, [], 'add Iron --priority low', 'repeat 1');
      return sameLines(await todo('list'), ['[ ] 1 Iron (low)', '[ ] 2 Iron (low)']);
    },
    'refuses only unknown priorities': async (context) => {
      const todo = await todoList(context, [], 'add Pack --priority high');
      const { exitCode } = await todo('add Rush --priority urgent');
      return allOf(
        verdict(exitCode !== 0, 'the priority "urgent" was accepted'),
        sameLines(await todo('list'), '[ ] 1 Pack (high)'),
      );
    },
    'old task files work as before': {
      weight: 0,
      check: async (context) => {
        const todo = await todoList(context, OLD_TASKS, 'repeat 2', 'done 5', 'rename 6 Mop', 'add Polish');
        return sameLines(await todo('list'), ['[x] 2 Sweep', '[x] 5 Dust', '[ ] 6 Mop', '[ ] 7 Polish']);
      },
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
