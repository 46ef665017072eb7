const rows = JSON.parse(require('node:fs').readFileSync(0, 'utf8'));
const nodes = new Map(rows.map(({ parentId, ...fields }) => [fields.id, { ...fields, children: [] }]));

const roots = [];
for (const { id, parentId } of rows) {
  const parent = nodes.get(parentId);
  if (parent) parent.children.push(nodes.get(id));
  else roots.push(nodes.get(id));
}
console.log(JSON.stringify(roots, null, 2));
