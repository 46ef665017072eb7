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
  sameData,
  sameText,
  sequence,
  succeeded,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { adapt } from '../inputs.ts';

type Commands = string[][];
/** The lines that a command prints. What a delete prints on stdout is open. */
type Outcome = string[] | 'deleted' | 'unknown id' | 'not an id';

const FOLDER = '/tmp/my notes #1 %41?';
const DATABASE = `${FOLDER}/Notes`;
const MARKS = '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~';
const ALPHABET = 'abcdefghijklmnopqrstuvwxyz';
const TEXTS = [
  ...['Water the ferns', 'Water the ferns', 'Disk at 90% again, same disk', 'Order 90 DISKS', 'Rename a_b'],
  ...['  two  spaces\tand a tab ', '007', '1e3', 'list', 'git push --tags -v #home', '"{0} %s"'],
  ...['It’s done – café', 'CAFÉ 🙂', 'cafe\u0301\u2028Straße, 5 \u212a', String.raw`C:\new [a-z]* a.b?`],
  ...[`${MARKS} ${ALPHABET} ${ALPHABET.toUpperCase()} {@}`, `${'long '.repeat(2500)}end`],
];
const PHRASES = [
  ...['disk', 'wATER THE FERNS', 'the water', 'water ferns', ' ate', 'ferns ', '  ', '', '1', '7', ': ', 'work'],
  ...['90%', '%', '_', '\\', '[a-z]', '*', 'a.b', '?', "'", '"', '^w', '[`]', '-v', '-h', '--tag', '--', '--help'],
  ...[
    '--version',
    'Café',
    'cafÉ',
    'CAFE',
    'k',
    'ss',
    `${MARKS} ${ALPHABET.toUpperCase()} ${ALPHABET}`,
    `${'LONG '.repeat(300)}end`,
  ],
];
/** It has "work" between two of whatever a list of tags might be joined with. */
const JOINED_TAG = [...`${MARKS} \t\x1f`]
  .map((mark) => `${mark}work${mark}`)
  .join('')
  .concat('"work');
const TAGS = [
  ...['work', 'Work', 'homework', 'works', ' work ', '#work', 'w_rk', JOINED_TAG],
  ...['1', '01', 'büro', 'bu\u0308ro'],
];
/** Texts that might be taken for a tag, or for the option that gives one. */
const TAG_LIKE_TEXTS = ['work', 'More #work', 'Try --tag work', 'Try --tag=work'];

function outcomesOf(commands: Commands): Outcome[] {
  const notes = new Map<string, { text: string; tags: string[] }>();
  let lastId = 0;
  const folded = (text: string): string => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  return commands.map(([name, first = '', ...rest]) => {
    if (name === 'delete' && !/^\d+$/.test(first)) return 'not an id';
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
  if (typeof outcome === 'string') {
    // What is no id at all may also be a usage error.
    const statuses = outcome === 'not an id' ? [1, 2] : [1];
    return allOf(
      verdict(statuses.includes(output.exitCode), `expected exit status 1, got ${output.exitCode}`),
      verdict(output.stderr.trim() !== '' && !output.stderr.includes('Traceback'), 'expected a message on stderr'),
    );
  }
  if (outcome.length === 0) return allOf(succeeded(output), sameData(output.stdout + output.stderr, ''));
  return allOf(
    sameText(output, outcome.join('\n')),
    verdict(output.stdout.replace(/\r?\n$/, '').endsWith(`${outcome.at(-1)}`), 'the white space at the end differs'),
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

function behaves(input: (random: Random) => Commands): GeneratedCheck {
  return generated({
    input,
    program: adapt(sequence(NOTES), runsOf),
    oracle: outcomesOf,
    compare: allFit,
    count: 1,
    timeoutMs: SESSION_TIMEOUT_MS,
  });
}

function add(text: string, ...tags: string[]): string[] {
  return ['add', text, ...tags.flatMap((tag) => ['--tag', tag])];
}

/** Goes on with a copy of the database alone, which holds everything whatever its schema is. */
async function survivesCopying(context: CheckContext): Promise<Comparison> {
  const before = [['list'], add('Oil the gate', 'home'), add('Post a letter'), add('Dropped'), ['delete', '3']];
  const after = [['list'], ['list', '--tag', 'home'], add('New')];
  const runs = runsOf(before).map((run) => ({ ...run, read: [DATABASE] }));
  const first = await NOTES.run(context, runs, SESSION_TIMEOUT_MS);
  if (first.outputs[0]?.files[DATABASE] === null) return verdict(false, 'the first use made no database at NOTES_DB');
  // A path with no folder in it.
  const copy = `${crypto.randomUUID()}.sqlite`;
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
    'adds notes and lists them in order': behaves(({ shuffle }) => [
      ...shuffle(TEXTS).map((text, index) => (index % 5 === 0 ? add(text) : add(text, 'home', 'work'))),
      ...Array.from({ length: 35 }, (_, index) => add(`Note ${index % 7}`, 'home')),
      ...[['list', '--tag', 'home'], ['search', ''], ['delete', '1'], ['delete', '55'], add('Last'), ['list']],
    ]),
    'keeps the notes in the SQLite database': survivesCopying,
    'lists by exact tag': behaves(({ shuffle }) => [
      ['list', '--tag', 'work'],
      ...shuffle([[], ['work', '1', 'work', 'work'], shuffle(TAGS), ...TAGS.slice(1).map((tag) => [tag])]).map(
        (tags, index) => add(TAG_LIKE_TEXTS[index % TAG_LIKE_TEXTS.length] ?? '', ...tags),
      ),
      ...[...TAGS, '%', '*', ''].map((tag) => ['list', '--tag', tag]),
    ]),
    'searches for literal text in any case': behaves(({ shuffle }) => [
      ['search', 'disk'],
      ...shuffle(TEXTS).map((text, index) => (index % 2 ? add(text) : add(text, 'home', 'work'))),
      ...PHRASES.map((phrase) => ['search', phrase]),
    ]),
    'deletes a note only once': behaves(() => [
      ['delete', '1'],
      ...[add('Same', 'home'), add('Same', 'home', 'work'), add('12', 'home'), add('Same'), add('Same', 'home')],
      ...['2', '2', '4', '0', '12', '9'.repeat(18), '-1', '1.5', '3 OR 1', 'Same'].map((id) => ['delete', id]),
      add('After', 'work', 'home'),
      ...[['list'], ['list', '--tag', 'home'], ['list', '--tag', 'work'], ['search', 'e']],
    ]),
    'never uses an id again': behaves(() => [
      ...[add('First', 'old'), ['delete', '1'], add('Second'), add('Third'), add('Fourth')],
      ...[['delete', '4'], ['delete', '3'], ['delete', '9'], add('Fourth'), ['delete', '2'], add('Sixth'), ['list']],
      ...[['delete', '5'], ['delete', '6'], ['list'], add('Seventh'), ['list', '--tag', 'old'], ['list']],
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
      'silent-delete': mutant('notes.py', ['sys.exit(f"no note {key}")', 'pass']),
      'ignores-the-path': mutant('notes.py', ['os.environ["NOTES_DB"]', '"notes.db"']),
      'takes-a-phrase-for-an-option': mutant('notes.py', [
        'case ["search", phrase]:',
        'case ["search", phrase] if phrase != "--tag":',
      ]),
      'prints-a-blank-line': mutant('notes.py', [
        'def show(condition, *values):',
        'def show(condition, *values):\n    print()',
      ]),
    },
  },
});
