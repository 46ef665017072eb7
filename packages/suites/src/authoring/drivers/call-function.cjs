// Calls one function with each list of arguments, and reports each result as plain data on a marked line.
const { source, inputs } = JSON.parse(require('node:fs').readFileSync(0, 'utf8'));
const mark = process.argv.pop();
const { stringify } = JSON;
const write = process.stdout.write.bind(process.stdout);
// What the code prints would only crowd out the reports.
process.stdout.write = () => true;

const load = (path) => import(require('node:url').pathToFileURL(path).href);
const AsyncFunction = (async () => {}).constructor;

function classesOf(value) {
  const parent = value == null ? null : Object.getPrototypeOf(value);
  return parent ? [parent.constructor?.name, ...classesOf(parent)] : [];
}

/** JSON would turn these into null or {}, and so make a wrong result equal a right one. */
function plain(_, value) {
  const isLost = typeof value === 'number' ? !Number.isFinite(value) : value instanceof Map || value instanceof Set;
  if (isLost) throw new Error(`it holds ${typeof value === 'number' ? value : `a ${value.constructor.name}`}`);
  return value;
}

async function reportOf(call, index) {
  let value;
  try {
    value = await call(...inputs[index]);
  } catch (error) {
    return stringify([index, { raised: [...classesOf(error), 'thrown'], message: String(error?.message ?? error) }]);
  }
  try {
    return stringify([index, { value }], plain);
  } catch (error) {
    return stringify([index, { raised: ['a result that is not plain data'], message: error.message }]);
  }
}

(async () => {
  const call = await new AsyncFunction('require', 'load', source)(require, load);
  if (typeof call !== 'function') throw new Error('there is no such function');
  for (const index of inputs.keys()) {
    const line = await reportOf(call, index);
    await new Promise((resolve) => write(`\n${mark}${line}\n`, resolve));
  }
})().then(
  () => process.exit(0),
  (error) => process.stderr.write(`\n${String(error).split('\n')[0]}\n`, () => process.exit(1)),
);
