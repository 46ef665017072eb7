const rows = require('node:fs').readFileSync(process.argv[2], 'utf8').trim().split(/\r?\n/).slice(1);
const dials = Object.create(null);
// A row starts with the meter and the date, so sorting puts each meter's readings in order.
for (const row of rows.sort()) {
  const [meter, , dial] = row.split(',');
  (dials[meter] ??= []).push(dial);
}

function used(readings) {
  const rollovers = readings.filter((dial, index) => Number(dial) < Number(readings[index - 1])).length;
  return readings.at(-1) - readings[0] + rollovers * 10 ** readings[0].length;
}

console.log(JSON.stringify(Object.fromEntries(Object.entries(dials).map(([meter, readings]) => [meter, used(readings)]))));
