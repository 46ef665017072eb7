import { paginate } from './paginate.js';

const products = ['apron', 'bowl', 'colander', 'dish rack', 'egg cup', 'funnel', 'kettle'];
const { items, page, pageCount, hasNext } = paginate(products, Number(process.argv[2] ?? 1), 3);

console.log(items.join('\n'));
console.log(`Page ${page} of ${pageCount}${hasNext ? ', more to come' : ''}`);
