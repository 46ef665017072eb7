import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { productPath } from '@evalfarm/shared';
import * as api from 'evalfarm/api';
import { expect, test } from 'vitest';
import { Project } from './support/project.ts';

const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync(productPath('docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const EXAMPLES = Object.values(api.EXAMPLE_MODELS);

const read = (path) => readFileSync(productPath(path), 'utf8');
const captured = (text, pattern) => [...text.matchAll(pattern)].map(([, first]) => first);
const withoutCodeBlocks = (text) => text.replace(/^```.*?^```/gms, '');

/** The ids that GitHub gives a page's headings. */
function anchorsOf(page) {
  const headings = captured(withoutCodeBlocks(read(page)), /^#+ (.*)/gm);
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('the reference of the command line is its --help', async () => {
  const project = new Project();
  const helpOf = async (...command) => (await project.output([...command, '--help'])).stdout;
  const overview = await helpOf();
  const parts = [
    '# Command reference',
    'This page is made from `--help`. [The command line](cli.md) explains the rest.',
  ];
  parts.push(`\`\`\`\n${overview}\`\`\``);
  for (const command of captured(overview, /^ {2}(?!help\b)([a-z][\w-]*) \[options]/gm))
    parts.push(`## ${command}`, `\`\`\`\n${await helpOf(command)}\`\`\``);
  await expect(`${parts.join('\n\n')}\n`).toMatchFileSnapshot(productPath('docs/cli-reference.md'));
});

test('each evalfarm command in the docs has the flags that it is shown with', () => {
  const sections = read('docs/cli-reference.md').split('\n## ').slice(1);
  const helpOf = new Map(sections.map((section) => [section.split('\n')[0], section]));
  const shown = PAGES.flatMap((page) =>
    [...read(page).matchAll(/(?:^|\$ |`)evalfarm ([a-z][\w-]*) ([^`#|\n]*)/gm)].flatMap(([, command, rest]) =>
      captured(` ${rest}`, / (--?[a-z][\w-]*)/g).map((flag) => ({ page, command, flag })),
    ),
  );
  expect(shown.length).toBeGreaterThan(50);
  expect(shown.filter(({ command, flag }) => !new RegExp(` ${flag}[ ,]`).test(helpOf.get(command)))).toEqual([]);
});

test('no page holds the marks of a merge conflict', () => {
  expect(PAGES.filter((page) => /^(<{7}|>{7}) /m.test(read(page)))).toEqual([]);
});

test('every link leads to a file and a heading that exist', () => {
  const links = PAGES.flatMap((page) =>
    captured(withoutCodeBlocks(read(page)), /]\(([^)]+)\)/g).map((link) => ({ page, link })),
  );
  const broken = links.filter(({ page, link }) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(productPath(target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(50);
  expect(broken).toEqual([]);
});

test('the architecture lists every package, and only paths that exist', () => {
  const sections = read('docs/architecture.md')
    .split(/^##+ /m)
    .filter((section) => section.includes('| Path |'));
  const packageOf = (section) => /^`([\w-]+)`:/.exec(section)?.[1];
  expect(sections.flatMap((section) => packageOf(section) ?? []).sort()).toEqual(readdirSync(productPath('packages')));
  const paths = sections.flatMap((section) => {
    const folder = packageOf(section) ? `packages/${packageOf(section)}/src` : '.';
    return captured(section, /`([\w/-]+(?:\.ts|\/))`/g).map((path) => join(folder, path));
  });
  expect(paths.filter((path) => !existsSync(productPath(path)))).toEqual([]);
});

test('the page on the API names every export', () => {
  const page = read('docs/api.md');
  expect(Object.keys(api).filter((name) => !new RegExp(`\`${name}[(\`]`).test(page))).toEqual([]);
});

test('the docs, the demo and the templates name only the example models', () => {
  const files = [
    ...PAGES,
    'docs/example-workflow.yml',
    'action.yml',
    'scripts/demo',
    'packages/api/templates/evalfarm.yaml',
  ];
  const named = files.flatMap((file) =>
    captured(read(file), /(?<!@)\b((?:anthropic|openai|google)\/[\w.-]*\w)/g).map((model) => ({ file, model })),
  );
  expect(named).toContainEqual({ file: 'README.md', model: api.EXAMPLE_MODELS.anthropic });
  expect(named.filter(({ model }) => !EXAMPLES.includes(model))).toEqual([]);
});

test('the example models have known prices, which --budget needs', async () => {
  const planWithBudget = (models) => api.dryRun({ suites: ['basic'], models, budget: 1, cwd: new Project().dir });
  expect((await planWithBudget(EXAMPLES)).targets).toHaveLength(EXAMPLES.length);
  await expect(planWithBudget(['anthropic/no-such-model'])).rejects.toThrow('price');
});
