// The store is a journal: one line for each change, replayed at the start.
const { appendFileSync, readFileSync } = require('node:fs');

const journal = process.env.MARKS_FILE;
const record = (...entry) => appendFileSync(journal, `${JSON.stringify(entry)}\n`);
const state = new Map();
for (const line of readFileSync(journal, { encoding: 'utf8', flag: 'a+' }).split('\n').filter(Boolean)) {
  const [name, ...details] = JSON.parse(line);
  if (details.length > 0) state.set(name, details);
  else state.delete(name);
}

function run([command, ...rest]) {
  const words = [];
  const tags = [];
  while (rest.length > 0) {
    const word = rest.shift();
    if (word === '--tag') tags.push(rest.shift());
    else words.push(word);
  }
  if (words.length !== { add: 2, list: 0, remove: 1 }[command] || tags.includes(undefined)) return [2, 'Bad usage.'];
  if (command === 'list') {
    for (const name of [...state.keys()].sort()) {
      const [url, ...own] = state.get(name);
      if (tags.length === 0 || own.includes(tags[0])) console.log(`${name} ${url}`);
    }
    return [0];
  }
  if (state.has(words[0]) === (command === 'add')) return [1, `Cannot ${command} ${words[0]}.`];
  record(...words, ...(command === 'add' ? tags : []));
  console.log('Done.');
  return [0];
}

const [status, complaint] = run(process.argv.slice(2));
if (complaint) console.error(`Error: ${complaint}`);
process.exitCode = status;
