class MissingValues extends Error {}

function lookUp(object, [key, ...rest]) {
  return object == null || key === undefined ? object : lookUp(object[key], rest);
}

exports.fill = function (template, values) {
  const pieces = [];
  const absent = [];
  let done = 0;
  for (;;) {
    const open = template.indexOf('{{', done);
    const close = template.indexOf('}}', open);
    if (open < 0 || close < 0) break;
    const [name, ...fallback] = template.slice(open + 2, close).split('|');
    if (!/^[\w.]+$/.test(name.trim())) {
      pieces.push(template.slice(done, open + 1));
      done = open + 1;
      continue;
    }
    const value = lookUp(values, name.trim().split('.'));
    if (value == null && fallback.length === 0) absent.push(name.trim());
    pieces.push(template.slice(done, open), String(value ?? fallback.join('|').trim()));
    done = close + 2;
  }
  if (absent.length) throw new MissingValues(absent.sort().map((name) => `"${name}" has no value`).join('\n'));
  return pieces.join('') + template.slice(done);
};
