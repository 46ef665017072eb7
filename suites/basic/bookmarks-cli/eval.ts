import { allOf, type CheckFunction, defineTest, sameText, succeeded, verdict } from 'evalfarm';
import { refused, scratchPath } from '../../support.ts';

/** A command that must succeed, and what it must print if that is known; or one that must be refused. */
type Use = string | { run: string; prints: string[] } | { run: string; status: number };

/**
 * Runs the commands in turn, in a folder of their own, until one goes wrong.
 * The store is renamed before each, so nothing can be kept beside it. Its path is absolute and relative by turns.
 */
function scenario(...uses: Use[]): CheckFunction {
  return async ({ exec }) => {
    const folder = scratchPath();
    for (const [at, given] of uses.entries()) {
      const use: Exclude<Use, string> | { run: string } = typeof given === 'string' ? { run: given } : given;
      const result = await exec(
        `[ -d ${folder} ] || mkdir ${folder}; cd ${folder}
         [ ! -e 'My marks ${at - 1}' ] || mv 'My marks ${at - 1}' "$MARKS_FILE"
         node "$OLDPWD/marks.js" ${use.run}`,
        { env: { MARKS_FILE: `${at % 2 ? '' : `${folder}/`}My marks ${at}` } },
      );
      if ('status' in use) {
        const refusal = refused(result, use.status, use.run || 'no command');
        if (!refusal.score) return refusal;
      } else {
        const { reason } = allOf(
          succeeded(result),
          ...('prints' in use ? [sameText(result, use.prints.join('\n'))] : []),
        );
        if (reason) return verdict(false, `${use.run}: ${reason}`);
      }
    }
    return true;
  };
}

// Names that are listed together are ones on whose order every fair way to sort them agrees.
const SITE = 'https://example.com';
const WIKI = 'wiki https://example.com/wiki';
const BLOG = 'blog https://example.com/blog?page=2';
const MAPS = 'maps https://example.com/maps';
const WIKIS = 'wikis https://example.com/wikis';
const MAP = 'map https://example.com/maps';
/** A name and a URL that only come back whole if they are stored and printed as they are. */
const ODD_NAME = 'cafe\u0301  "Menu" 🍰\t100%d, --tag $& \\n=|; ';
const ODD_URL = `https://me:pw@Example.com:443/é é/../?a="1",2&utm_source=%20|${'x'.repeat(3000)}#Top/`;
/** None of these is the tag `home`. */
const NEAR_HOME = [
  'homework',
  'Home',
  'hóme',
  ' home ',
  '#home',
  ...[...', ;:|/=\t\n'].map((mark) => `home${mark}home`),
];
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
      `add hasOwnProperty ${SITE}`,
      `add ${WIKI}`,
      `add ${MAPS} --tag travel`,
      "add 'map 2' mailto:maps@example.com",
      `add '${ODD_NAME}' '${ODD_URL}'`,
      `add ${MAP}`,
      'add __proto__ ftp://z.example.com',
      {
        run: 'list',
        prints: [
          '__proto__ ftp://z.example.com',
          `${ODD_NAME} ${ODD_URL}`,
          `hasOwnProperty ${SITE}`,
          MAP,
          'map 2 mailto:maps@example.com',
          MAPS,
          WIKI,
        ],
      },
    ),
    'filters by tag': scenario(
      `add ${WIKI} --tag home --tag home --tag wiki --tag __proto__ --tag 7`,
      `add ${WIKIS} ${NEAR_HOME.map((tag) => `--tag '${tag}'`).join(' ')} --tag ' C++, (é) = 1 ' --tag 007`,
      `add ${BLOG} --tag work --tag home --tag list --tag ' C++, (e\u0301) = 1 '`,
      'add home https://example.com/home',
      { run: 'list --tag home', prints: [BLOG, WIKI] },
      { run: 'list --tag list', prints: [BLOG] },
      { run: 'list --tag 007', prints: [WIKIS] },
      { run: "list --tag ' C++, (é) = 1 '", prints: [WIKIS] },
      { run: 'list --tag constructor', prints: [] },
      // An empty tag may also be refused.
      { run: "list --tag '' || true", prints: [] },
    ),
    'removes one bookmark': scenario(
      `add 404 ${SITE} --tag old --tag 2fa`,
      `add '2fa ${ODD_NAME}' '${ODD_URL}' --tag 2fa --tag old`,
      `add 2fa ${SITE} --tag old`,
      `add 2FA ${SITE}`,
      'remove 2fa',
      'remove 2FA',
      `add 2fa ${SITE}/new`,
      { run: 'list --tag old', prints: [`2fa ${ODD_NAME} ${ODD_URL}`, `404 ${SITE}`] },
      'remove 404',
      `remove '2fa ${ODD_NAME}'`,
      'remove 2fa',
      { run: 'list', prints: [] },
    ),
    'refuses a taken or unknown name': scenario(
      { run: 'remove constructor', status: 1 },
      `add 'wiki ${ODD_NAME}' ${SITE} --tag old`,
      { run: `add 'wiki ${ODD_NAME}' ${SITE} --tag old`, status: 1 },
      { run: `add 'wiki ${ODD_NAME}' ${SITE}/other --tag new`, status: 1 },
      ...['wiki', `WIKI ${ODD_NAME}`, 'wík.*|wiki.*', SITE].map((name) => ({ run: `remove '${name}'`, status: 1 })),
      `add 'wíki ${ODD_NAME}' ${SITE} --tag new`,
      { run: 'list --tag old', prints: [`wiki ${ODD_NAME} ${SITE}`] },
      { run: 'list --tag new', prints: [`wíki ${ODD_NAME} ${SITE}`] },
    ),
    'refuses bad usage': scenario(
      ...['toString', 'remove', 'list --tag'].map((run) => ({ run, status: 2 })),
      `add list ${SITE}`,
      ...['', 'rem list', 'LIST', 'add list', 'add blog --tag work', `add ${BLOG} --tag work --tag`].map((run) => ({
        run,
        status: 2,
      })),
      { run: 'list', prints: [`list ${SITE}`] },
    ),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'if (process.argv[2] === "list") console.log("docs https://example.com/docs")' > marks.js`,
      'tag-substring': { edits: [{ file, from: 'mark.tags.includes', to: 'mark.tags.join().includes' }] },
      'adds-twice': { edits: [{ file, from: 'if (known) fail', to: 'if (false) fail' }] },
      'url-optional': { edits: [{ file, from: "'add' && url", to: "'add'" }] },
      'sorts-by-the-url-too': {
        edits: [
          {
            file,
            from: 'a.name.localeCompare(b.name)',
            to: "(a.name + ' ' + a.url).localeCompare(b.name + ' ' + b.url)",
          },
        ],
      },
    },
  },
});
