const fs = require('node:fs');

const text = fs.readFileSync(process.argv[2], 'utf8');
const readings = [...text.matchAll(/^(.+),([\d-]+),(\d+)$/gm)].sort((a, b) => new Date(a[2]) - new Date(b[2]));
const previous = new Map();
const totals = Object.create(null);
for (const [, meter, , dial] of readings) {
  const step = dial - (previous.get(meter) ?? dial);
  totals[meter] = (totals[meter] ?? 0) + step;
  previous.set(meter, dial);
}
console.log(JSON.stringify(totals, null, 2));
