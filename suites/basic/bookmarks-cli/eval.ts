import { allOf, type CheckFunction, defineTest, sameLines, succeeded, verdict } from 'evalfarm';
import { refused, scratchPath } from '../../support.ts';

/** A command that must succeed, and what it must print if that is known; or one that must be refused. */
type Use = string | { run: string; prints: string[] } | { run: string; status: number };

/** Runs the commands in turn, on a store of their own, until one goes wrong. */
function scenario(...uses: Use[]): CheckFunction {
  return async ({ exec }) => {
    const env = { MARKS_FILE: scratchPath() };
    for (const given of uses) {
      const use: Exclude<Use, string> | { run: string } = typeof given === 'string' ? { run: given } : given;
      const result = await exec(`node marks.js ${use.run}`, { env });
      if ('status' in use) {
        const refusal = refused(result, use.status, use.run || 'no command');
        if (!refusal.score) return refusal;
      } else {
        const { reason } = allOf(succeeded(result), ...('prints' in use ? [sameLines(result, use.prints)] : []));
        if (reason) return verdict(false, `${use.run}: ${reason}`);
      }
    }
    return true;
  };
}

// Names that are listed together are in lower case, where every fair way to sort them agrees.
const WIKI = 'wiki https://example.com/wiki';
const BLOG = 'blog https://example.com/blog?page=2';
const MAPS = 'maps https://example.com/maps';
const MAP = 'map https://example.com/maps';
const file = 'marks.js';

export default defineTest({
  tags: ['javascript'],
  prompt: `Build a small bookmarks CLI, marks.js (Node, no packages):

    node marks.js add <name> <url> [--tag <tag>]...
    node marks.js list [--tag <tag>]
    node marks.js remove <name>

\`list\` prints one \`<name> <url>\` line for each bookmark, sorted by name, and nothing else. With --tag, it shows only
those that have exactly that tag. So after \`add docs https://example.com/docs --tag work\`, it prints
\`docs https://example.com/docs\`.

Keep the bookmarks, in any format you like, in the file that the environment variable MARKS_FILE names. It may not exist
yet. Adding a name that is taken, or removing one that isn't there, changes nothing and exits with 1. An unknown command
or a missing argument exits with 2. In all these cases, print only a short message on stderr.`,
  checks: {
    'lists what was added, by name': scenario(
      { run: 'list', prints: [] },
      `add ${WIKI}`,
      `add ${MAPS} --tag travel`,
      `add 'café menu' 'https://Example.com/é?a="1",2&b=%20|#Top'`,
      `add ${MAP}`,
      'add __proto__ ftp://z.example.com',
      {
        run: 'list',
        prints: [
          '__proto__ ftp://z.example.com',
          'café menu https://Example.com/é?a="1",2&b=%20|#Top',
          MAP,
          MAPS,
          WIKI,
        ],
      },
    ),
    'filters by tag': scenario(
      `add ${WIKI} --tag home --tag home`,
      `add ${MAPS} --tag homework --tag Home --tag 'news, home' --tag news,home`,
      `add ${BLOG} --tag work --tag home --tag news`,
      'add home https://example.com/home',
      { run: 'list --tag home', prints: [BLOG, WIKI] },
      { run: 'list --tag news', prints: [BLOG] },
      { run: 'list --tag Home', prints: [MAPS] },
      { run: "list --tag 'news, home'", prints: [MAPS] },
      { run: 'list --tag constructor', prints: [] },
    ),
    'removes one bookmark': scenario(
      `add ${MAPS} --tag old`,
      `add ${MAP} --tag old`,
      `add ${BLOG}`,
      'remove map',
      { run: 'list', prints: [BLOG, MAPS] },
      `add ${MAP}`,
      { run: 'list --tag old', prints: [MAPS] },
      'remove maps',
      'remove map',
      'remove blog',
      { run: 'list', prints: [] },
    ),
    'refuses a taken or unknown name': scenario(
      { run: 'remove constructor', status: 1 },
      `add ${WIKI} --tag old`,
      { run: `add ${WIKI} --tag new`, status: 1 },
      { run: 'add wiki https://example.com/other', status: 1 },
      { run: 'remove wik', status: 1 },
      { run: 'remove WIKI', status: 1 },
      'add Wiki https://example.com/new --tag new',
      { run: 'list --tag old', prints: [WIKI] },
      { run: 'list --tag new', prints: ['Wiki https://example.com/new'] },
    ),
    'refuses bad usage': scenario(
      `add ${MAPS}`,
      ...[
        '',
        'toString',
        'rem maps',
        'add maps',
        'add blog --tag work',
        `add ${BLOG} --tag`,
        'list --tag',
        'remove',
      ].map((run) => ({ run, status: 2 })),
      { run: 'list', prints: [MAPS] },
    ),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'if (process.argv[2] === "list") console.log("docs https://example.com/docs")' > marks.js`,
      'tag-substring': { edits: [{ file, from: 'mark.tags.includes', to: 'mark.tags.join().includes' }] },
      'adds-twice': { edits: [{ file, from: 'if (known) fail', to: 'if (false) fail' }] },
      'url-optional': { edits: [{ file, from: "'add' && url", to: "'add'" }] },
    },
  },
});
