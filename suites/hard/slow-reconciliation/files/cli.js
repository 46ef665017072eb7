import { readFileSync } from 'node:fs';
import { reconcile } from './reconcile.js';

console.log(JSON.stringify(reconcile(JSON.parse(readFileSync(process.argv[2], 'utf8')))));
