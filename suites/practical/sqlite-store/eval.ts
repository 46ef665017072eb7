import {
  allOf,
  type CheckContext,
  defineTest,
  type ExecResult,
  evalPython,
  sameLines,
  shellQuote,
  succeeded,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';

type Notes = (...args: string[]) => Promise<ExecResult>;

/** The CLI on a database of its own, after an `add` with each list of arguments. */
async function notebook({ exec }: CheckContext, database: string, ...added: string[][]): Promise<Notes> {
  const env = { NOTES_DB: `/tmp/${database}.db` };
  const notes: Notes = (...args) => exec(`python3 notes.py ${args.map(shellQuote).join(' ')}`, { env });
  for (const args of added) await notes('add', ...args);
  return notes;
}

export default defineTest({
  tags: ['multi-step'],
  prompt: `Write notes.py, a command line for one-line notes, with only the Python standard library. It keeps everything in
the SQLite database whose path is in the environment variable NOTES_DB, and creates it on first use. The schema is up to
you.

- "add TEXT" stores a note and prints only its id. TEXT may be followed by any number of "--tag TAG". Ids count up from
  1 and are never used again, even after a delete.
- "list" prints one line "ID: TEXT" for each note, oldest first. "list --tag TAG" shows only notes with exactly that tag.
- "search PHRASE" prints, in the same way, the notes whose text contains the phrase, ignoring the case of ASCII letters.
  No character in the phrase has a special meaning.
- "delete ID" removes a note. If there is none with that id, it says so on stderr and exits with 1.

For example, after python3 notes.py add "Buy milk" --tag home, "list" prints "1: Buy milk". When there are no notes to
show, print nothing.`,
  checks: {
    'adds notes and lists them in order': async (context) => {
      const notes = await notebook(context, 'listed');
      const awkward = `It's "done"; (really) – café`;
      return allOf(
        sameLines(await notes('add', 'Water the ferns'), '1'),
        sameLines(await notes('add', awkward), '2'),
        sameLines(await notes('list'), ['1: Water the ferns', `2: ${awkward}`]),
      );
    },
    'keeps the notes in the SQLite database': async (context) => {
      await notebook(context, 'stored', ['Oil the gate']);
      const dump = await evalPython(context, "import sqlite3\nlist(sqlite3.connect('/tmp/stored.db').iterdump())");
      return verdict(String(dump).includes('Oil the gate'), 'the database at NOTES_DB does not hold the note');
    },
    'lists by exact tag': async (context) => {
      const notes = await notebook(
        context,
        'tagged',
        ['Send invoice', '--tag', 'work', '--tag', 'urgent'],
        ['Finish essay', '--tag', 'homework'],
        ['Book a room', '--tag', 'work'],
      );
      return allOf(
        sameLines(await notes('list', '--tag', 'work'), ['1: Send invoice', '3: Book a room']),
        sameLines(await notes('list', '--tag', 'urgent'), '1: Send invoice'),
      );
    },
    'searches for literal text in any case': async (context) => {
      const notes = await notebook(context, 'searched', ['Disk at 90% again'], ['Order 90 DISKS'], ['Rename a_b']);
      return allOf(
        sameLines(await notes('search', 'disk'), ['1: Disk at 90% again', '2: Order 90 DISKS']),
        sameLines(await notes('search', '90%'), '1: Disk at 90% again'),
        sameLines(await notes('search', '_'), '3: Rename a_b'),
      );
    },
    'deletes a note only once': async (context) => {
      const notes = await notebook(context, 'deleted', ['First'], ['Second'], ['Third']);
      const first = await notes('delete', '2');
      const { exitCode, stderr } = await notes('delete', '2');
      return allOf(
        succeeded(first),
        sameLines(await notes('list'), ['1: First', '3: Third']),
        verdict(exitCode === 1, `deleting it again: expected exit status 1, got ${exitCode}`),
        verdict(stderr.trim() !== '', 'deleting it again printed nothing on stderr'),
      );
    },
    'never uses an id again': async (context) => {
      const notes = await notebook(context, 'renumbered', ['Kept'], ['Dropped']);
      return allOf(succeeded(await notes('delete', '2')), sameLines(await notes('add', 'New'), '3'));
    },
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
    },
  },
});
