import { readFileSync } from 'node:fs';
import { createDb } from '../src/db/driver.js';
import { createShop } from '../src/index.js';

const SEED = JSON.parse(readFileSync(new URL('../data/seed.json', import.meta.url), 'utf8'));

/** A shop with the seed data. `send('GET /home', 'retail')` asks as a customer. */
export function openShop(time = '2030-06-01T10:00Z') {
  const db = createDb(SEED);
  const shop = createShop({ db, now: () => Date.parse(time) });
  function send(line, who, body) {
    const [method, url] = line.split(' ');
    return shop.handle({ method, url, token: who && `${who}-token`, body });
  }
  return { db, shop, send, get: (url, who) => send(`GET ${url}`, who).body };
}

export const ids = ({ items }) => items.map(({ id }) => id);
