// Sends the requests of a file to a shop with the seed data, and prints each answer.
import { readFileSync } from 'node:fs';
import { createDb } from '../src/db/driver.js';
import { createShop } from '../src/index.js';

const read = (path) => JSON.parse(readFileSync(path, 'utf8'));

if (process.argv.length !== 3) {
  console.error('usage: node scripts/replay.js REQUESTS.json');
  process.exit(2);
}

const db = createDb(read(new URL('../data/seed.json', import.meta.url)));
const shop = createShop({ db, now: () => Date.parse('2030-06-01T10:00Z') });

for (const request of read(process.argv[2])) {
  const { status, body } = shop.handle(request);
  console.log(`${request.method} ${request.url}\n  ${status} ${JSON.stringify(body)}`);
}
