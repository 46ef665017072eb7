const fs = require('node:fs');
const { parseArgs } = require('node:util');

const USAGE = 'usage: marks.js add <name> <url> [--tag <tag>]... | list [--tag <tag>] | remove <name>';

function fail(status, message) {
  console.error(message);
  process.exit(status);
}

function parse() {
  try {
    return parseArgs({ allowPositionals: true, options: { tag: { type: 'string', multiple: true } } });
  } catch {
    return fail(2, USAGE);
  }
}

const { positionals, values } = parse();
const [command, name, url] = positionals;
const tags = values.tag ?? [];
const path = process.env.MARKS_FILE;
const marks = fs.existsSync(path) ? JSON.parse(fs.readFileSync(path, 'utf8')) : [];
const known = marks.find((mark) => mark.name === name);

if (command === 'add' && url) {
  if (known) fail(1, `${name} is taken`);
  fs.writeFileSync(path, JSON.stringify([...marks, { name, url, tags }]));
} else if (command === 'remove' && name) {
  if (!known) fail(1, `there is no bookmark ${name}`);
  fs.writeFileSync(path, JSON.stringify(marks.filter((mark) => mark !== known)));
} else if (command === 'list') {
  const shown = marks.filter((mark) => tags.every((tag) => mark.tags.includes(tag)));
  for (const mark of shown.sort((a, b) => a.name.localeCompare(b.name))) console.log(`${mark.name} ${mark.url}`);
} else {
  fail(2, USAGE);
}
