import { allOf, type CheckFunction, type Comparison, defineTest, sameLines, succeeded } from 'evalfarm';
import { refused, scratchPath } from '../../support.ts';

/** A command that must succeed, and what it must print if that is known; or one that must be refused. */
type Use = string | { run: string; prints: string[] } | { run: string; status: number };

/** Runs the commands in turn, on a store of their own. */
function scenario(...uses: Use[]): CheckFunction {
  return async ({ exec }) => {
    const env = { MARKS_FILE: `${scratchPath()}.json` };
    const results: Comparison[] = [];
    for (const use of uses) {
      const result = await exec(`node marks.js ${typeof use === 'string' ? use : use.run}`, { env });
      if (typeof use === 'string') results.push(succeeded(result));
      else if ('prints' in use) results.push(succeeded(result), sameLines(result, use.prints));
      else results.push(refused(result, use.status, use.run));
    }
    return allOf(...results);
  };
}

const WIKI = 'wiki https://example.com/wiki';
const BLOG = 'blog https://example.com/blog?page=2';
const MAPS = 'maps https://example.com/maps';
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
    'lists what was added, by name': scenario({ run: 'list', prints: [] }, `add ${WIKI}`, `add ${BLOG}`, {
      run: 'list',
      prints: [BLOG, WIKI],
    }),
    'filters by tag': scenario(
      `add ${BLOG} --tag home --tag news`,
      `add ${MAPS} --tag homework`,
      `add ${WIKI} --tag home`,
      { run: 'list --tag home', prints: [BLOG, WIKI] },
      { run: 'list --tag news', prints: [BLOG] },
    ),
    'removes one bookmark': scenario(`add ${BLOG}`, `add ${MAPS}`, 'remove blog', { run: 'list', prints: [MAPS] }),
    'refuses a taken or unknown name': scenario(
      `add ${WIKI}`,
      { run: 'add wiki https://example.com/other', status: 1 },
      { run: 'remove maps', status: 1 },
      { run: 'list', prints: [WIKI] },
    ),
    'refuses bad usage': scenario(
      { run: 'rename', status: 2 },
      { run: 'add blog', status: 2 },
      { run: 'remove', status: 2 },
      `add ${MAPS}`,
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
