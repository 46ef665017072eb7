import {
  allOf,
  type CheckContext,
  type CommandOutput,
  type CommandRun,
  type Comparison,
  defineTest,
  evalPython,
  type GeneratedCheck,
  generated,
  pythonScript,
  type Random,
  sameText,
  sequence,
  succeeded,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { adapt } from '../inputs.ts';

type Commands = string[][];
/** The lines that a command prints. What a delete prints on stdout is open. */
type Outcome = string[] | 'deleted' | 'unknown id';

const FOLDER = '/tmp/my notes';
const DATABASE = `${FOLDER}/notes.db`;
const TEXTS = [
  ...[
    'Water the ferns',
    'Water the ferns',
    `It's "done"; (really) – café`,
    'CAFÉ 🙂',
    'Disk at 90% again',
    'Order 90 DISKS',
    'Rename a_b',
  ],
  ...['  two  spaces ', '007', String.raw`C:\tmp [a-z]* a.b?`, 'run it with -v or -h', `${'long '.repeat(300)}end`],
];
const PHRASES = [
  'disk',
  'wATER',
  '90%',
  '%',
  '_',
  '\\',
  '[a-z]',
  '*',
  'a.b',
  '?',
  "'",
  '"',
  '-v',
  '-h',
  'Café',
  'É',
  'the water',
  'ate',
  '  ',
  'ferns ',
  '',
  '1',
  ':',
  'home',
  'g end',
];
const TAGS = ['work', 'Work', 'homework', 'work,urgent', 'at work', 'w_rk', "it's", '1', '01', 'büro'];

function outcomesOf(commands: Commands): Outcome[] {
  const notes = new Map<string, { text: string; tags: string[] }>();
  let lastId = 0;
  const folded = (text: string): string => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  return commands.map(([name, first = '', ...rest]) => {
    if (name === 'delete') return notes.delete(first) ? 'deleted' : 'unknown id';
    if (name === 'add') {
      notes.set(String(++lastId), { text: first, tags: rest.filter((_, index) => index % 2 === 1) });
      return [String(lastId)];
    }
    return [...notes]
      .filter(([, { text, tags }]) =>
        name === 'search' ? folded(text).includes(folded(first)) : rest.every((tag) => tags.includes(tag)),
      )
      .map(([id, { text }]) => `${id}: ${text}`);
  });
}

function fits(output: CommandOutput, outcome: Outcome = []): Comparison {
  if (outcome === 'deleted') return succeeded(output);
  if (outcome === 'unknown id')
    return allOf(
      verdict(output.exitCode === 1, `expected exit status 1, got ${output.exitCode}`),
      verdict(output.stderr.trim() !== '' && !output.stderr.includes('Traceback'), 'expected a message on stderr'),
    );
  return allOf(
    sameText(output, outcome.join('\n')),
    verdict(outcome.length > 0 || output.stdout === '', 'expected nothing, got a blank line'),
    succeeded(output),
  );
}

function allFit(outputs: CommandOutput[], outcomes: Outcome[], commands: Commands): Comparison {
  return allOf(
    ...commands.map((args, index) => {
      const output = outputs[index];
      const { score, reason } = output ? fits(output, outcomes[index]) : verdict(false, 'it did not finish');
      return verdict(score === 1, `command ${index + 1}, ${JSON.stringify(args).slice(0, 100)}: ${reason}`);
    }),
  );
}

/** The first run starts without a database. */
function runsOf(commands: Commands): CommandRun[] {
  const files = { [FOLDER]: null, [`${FOLDER}/.keep`]: '' };
  return commands.map((args, index) => ({ args, env: { NOTES_DB: DATABASE }, ...(index === 0 && { files }) }));
}

const NOTES = pythonScript('notes.py');
const SESSION_TIMEOUT_MS = 30_000;

function behaves(count: number, input: (random: Random) => Commands): GeneratedCheck {
  return generated({
    input,
    program: adapt(sequence(NOTES), runsOf),
    oracle: outcomesOf,
    compare: allFit,
    count,
    timeoutMs: SESSION_TIMEOUT_MS,
  });
}

function add(text: string, ...tags: string[]): string[] {
  return ['add', text, ...tags.flatMap((tag) => ['--tag', tag])];
}

/** Goes on with a copy of the database alone, which holds everything whatever its schema is. */
async function survivesCopying(context: CheckContext): Promise<Comparison> {
  const before = [add('Oil the gate', 'home'), add('Post a letter'), add('Dropped'), ['delete', '3']];
  const after = [['list'], ['list', '--tag', 'home'], add('New')];
  const first = await NOTES.run(context, runsOf(before), SESSION_TIMEOUT_MS);
  const copy = `/tmp/${crypto.randomUUID()}.sqlite`;
  const tables = await evalPython(
    context,
    `
    import shutil, sqlite3
    copy = sqlite3.connect('${copy}')
    sqlite3.connect('${DATABASE}').backup(copy)
    shutil.rmtree('${FOLDER}')
    copy.execute('SELECT count(*) FROM sqlite_master').fetchone()[0]`,
  );
  if (tables === 0) return verdict(false, 'the database at NOTES_DB is empty');
  const second = await NOTES.run(
    context,
    after.map((args) => ({ args, env: { NOTES_DB: copy } })),
    SESSION_TIMEOUT_MS,
  );
  const commands = [...before, ...after];
  const { score, reason } = allFit([...first.outputs, ...second.outputs], outcomesOf(commands), commands);
  return verdict(score === 1, `with a copy of the database from command ${before.length + 1} on: ${reason}`);
}

export default defineTest({
  tags: ['multi-step'],
  prompt: `Write notes.py, a command line for one-line notes, with only the Python standard library. It keeps everything in
the SQLite database whose path is in the environment variable NOTES_DB, and creates it on first use. The schema is up to
you.

- "add TEXT" stores a note and prints only its id. TEXT may be followed by any number of "--tag TAG". Ids count up from
  1 and are never used again, even after a delete.
- "list" prints one line "ID: TEXT" for each note, oldest first. "list --tag TAG" shows only notes with exactly that tag.
- "search PHRASE" prints, in the same way, the notes whose text contains the phrase, ignoring the case of ASCII letters
  only. No character in the phrase has a special meaning.
- "delete ID" removes a note. If there is none with that id, it says so on stderr and exits with 1.

For example, after python3 notes.py add "Buy milk" --tag home, "list" prints "1: Buy milk". When there are no notes to
show, print nothing.`,
  checks: {
    'adds notes and lists them in order': behaves(1, ({ shuffle }) => [
      ['list'],
      ...shuffle([...TEXTS, ...TEXTS]).map((text, index) => (index % 5 === 0 ? add(text, 'home', 'work') : add(text))),
      ['list'],
    ]),
    'keeps the notes in the SQLite database': survivesCopying,
    'lists by exact tag': behaves(2, ({ shuffle, pick }) => [
      ['list', '--tag', 'work'],
      ...shuffle([[], ['work', 'work'], ['1', 'büro', 'at work', 'work'], ...TAGS.slice(1).map((tag) => [tag])]).map(
        (tags) => add(pick(['Same', 'More work']), ...tags),
      ),
      ...[...TAGS, 'urgent', '%', ''].map((tag) => ['list', '--tag', tag]),
    ]),
    'searches for literal text in any case': behaves(1, ({ shuffle }) => [
      ['search', 'disk'],
      ...shuffle(TEXTS).map((text) => add(text, 'home', 'work')),
      ...PHRASES.map((phrase) => ['search', phrase]),
    ]),
    'deletes a note only once': behaves(2, ({ shuffle, pick }) => [
      ['delete', '1'],
      ...['Same', 'Same', 'Other', 'Same'].map((text) => add(text, 'home')),
      ...shuffle(['2', '2', pick(['1', '4']), '0', '12']).map((id) => ['delete', id]),
      ['list'],
      ['list', '--tag', 'home'],
      ['search', 'e'],
    ]),
    'never uses an id again': behaves(1, () => [
      ...[add('First'), ['delete', '1'], add('Second'), add('Third'), add('Fourth')],
      ...[['delete', '4'], ['delete', '3'], ['delete', '9'], add('Fourth'), ['delete', '2'], add('Sixth'), ['list']],
      ...[['delete', '5'], ['delete', '6'], add('Seventh'), ['list']],
    ]),
  },
  solutions: {
    wrong: {
      partial: mutant(
        'notes.py',
        [' AUTOINCREMENT', ''],
        ['instr(lower(text), lower(?))', "text LIKE '%' || ? || '%'"],
      ),
      'tag-substring': mutant('notes.py', ['tag = ?', 'instr(tag, ?)']),
      'silent-delete': mutant('notes.py', ['sys.exit(f"no note {args.id}")', 'pass']),
      'ignores-the-path': mutant('notes.py', ['os.environ["NOTES_DB"]', '"notes.db"']),
      'prints-a-blank-line': mutant('notes.py', [
        'def show(condition, *values):',
        'def show(condition, *values):\n    print()',
      ]),
    },
  },
});
