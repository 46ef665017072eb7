const rows = require('node:fs').readFileSync(process.argv[2], 'utf8').trim().split(/\r?\n/).slice(1);
const dials = Object.create(null);
// A row starts with the meter and the date, so sorting puts each meter's readings in order.
for (const row of rows.sort()) {
  const [meter, , dial] = row.split(',');
  (dials[meter] ??= []).push(dial);
}

function used(readings) {
  return readings.at(-1) - readings[0];
}

console.log(JSON.stringify(Object.fromEntries(Object.entries(dials).map(([meter, readings]) => [meter, used(readings)]))));
