import {
  allOf,
  type CheckContext,
  type Comparison,
  type DataOptions,
  defineTest,
  jsonOf,
  sameData,
  sameJson,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';

interface Reply {
  request: string;
  status: number;
  text: string;
}

interface Client {
  get(path?: string): Promise<Reply>;
  post(body: unknown, path?: string): Promise<Reply>;
}

const STOCK = [
  { id: 1, name: 'hinge', quantity: 14 },
  { id: 2, name: 'dübel', quantity: 0 },
  { id: 3, name: 'bracket', quantity: 61 },
];
const CLAMP = { name: 'clamp', quantity: 9 };
const ADDED = [
  CLAMP,
  CLAMP,
  { name: 'hinge', quantity: 1 },
  { name: ' Écrou "M8" \\ 螺母 🔩 ', quantity: 5_000_000_000 },
  { name: '0', quantity: 100 },
  { name: 'long '.repeat(15_000), quantity: 2 },
];
const INVALID = [
  ...[
    '',
    '{"name": "clamp",',
    `${JSON.stringify(CLAMP)} x`,
    "{'name': 'clamp', 'quantity': 9}",
    'name=clamp&quantity=9',
  ],
  ...['null', '7', 'true', '"clamp"', '[]', '{}', [CLAMP], Object.entries(CLAMP), { quantity: 9 }, { name: 'clamp' }],
  ...['', 7, null, true, ['clamp'], { en: 'clamp' }].map((name) => ({ ...CLAMP, name })),
  ...[-1, 1.5, '9', '', null, true, false, [9]].map((quantity) => ({ ...CLAMP, quantity })),
  ...['NaN', 'Infinity'].map((quantity) => `{"name": "clamp", "quantity": ${quantity}}`),
  // Not UTF-8, and not JSON in any other encoding.
  Uint8Array.of(0x7b, 0xff, 0xfe),
];
const OTHER_PATHS = ['/orders', '/', '/item', '/items-archive', '/items/1', '/api/items', '/Items', '/items.json'];

// A port for each server, since a fair one may be unable to bind a port that was only just closed.
let nextPort = 8100;

async function serve({ write, start, fetch }: CheckContext, items: object[]): Promise<Client> {
  const port = nextPort++;
  await write('items.json', JSON.stringify(items));
  await start(`python3 server.py ${port}`);
  const send = async (method: string, path: string, body?: string | Uint8Array<ArrayBuffer>): Promise<Reply> => {
    const headers = body === undefined ? undefined : { 'content-type': 'application/json' };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, headers, body });
    return {
      request: `${method} ${path} ${body ?? ''}`.trim().slice(0, 200),
      status: response.status,
      text: await response.text(),
    };
  };
  return {
    get: (path = '/items') => send('GET', path),
    post: (body, path = '/items') =>
      send(
        'POST',
        path,
        body instanceof Uint8Array ? body.slice() : typeof body === 'string' ? body : JSON.stringify(body),
      ),
  };
}

function answered(
  { request, status, text }: Reply,
  expected: number,
  body?: unknown,
  options?: DataOptions,
): Comparison {
  const rightStatus = verdict(status === expected, `${request}: expected status ${expected}, got ${status}`);
  if (body === undefined) return rightStatus;
  const { score, reason } = sameJson(text, body, options);
  return allOf(rightStatus, verdict(score === 1, `${request}: ${reason}`));
}

export default defineTest({
  tags: ['multi-step'],
  prompt: `Write server.py, a small inventory API, with only the Python standard library. "python3 server.py PORT" serves it
on 127.0.0.1. At startup it loads the items in items.json (the one here is an example). Keeping later changes in memory
is enough.

- GET /items answers 200 with a JSON array of all the items: those from the file in their order, then the added ones.
- POST /items takes a JSON body such as {"name": "washer", "quantity": 25}, adds the item, and answers 201 with the
  stored item as JSON. Its id is one more than the highest id so far, or 1 if there are no items.
- If the body is not a JSON object with a non-empty string as name and an integer of 0 or more as quantity, POST
  answers 400 and adds nothing.
- A GET or POST to any other path answers 404.`,
  checks: {
    'GET lists the items': async (context) => {
      const many = Array.from({ length: 1200 }, (_, index) => ({
        id: 4 + ((index * 7) % 1200),
        name: `part ${index % 9}`,
        quantity: index % 5,
      }));
      const items = [...STOCK, ...many, { id: 2000, name: 'glue', quantity: 1, shelf: 'B' }];
      const api = await serve(context, items);
      const first = answered(await api.get(), 200, items);
      // The file is loaded at startup, and not for each request.
      await context.write('items.json', '[]');
      const second = answered(await api.get(), 200, items);
      // Whether a POST works has its own check. It must not change the order of the others.
      await api.post(CLAMP);
      const { text } = await api.get();
      return allOf(first, second, sameData([jsonOf(text)].flat().slice(0, items.length), items));
    },
    'POST adds an item': async (context) => {
      const api = await serve(context, STOCK);
      const items = [...STOCK];
      const results = [answered(await api.get(), 200)];
      for (const body of ADDED) {
        const stored = { id: items.length + 1, ...body };
        items.push(stored);
        results.push(answered(await api.post(body), 201, stored), answered(await api.get(), 200, items));
        if (allOf(...results).score === 0) break;
      }
      return allOf(...results);
    },
    'new ids follow the highest id': async (context) => {
      const results: Comparison[] = [];
      for (const ids of [[9, 98, 5], [], [-7, -4]]) {
        const items = ids.map((id) => ({ id, name: 'rivet', quantity: 3 }));
        const api = await serve(context, items);
        if (items.length === 0) results.push(answered(await api.get(), 200, []));
        let id = ids.length > 0 ? Math.max(...ids) : 0;
        // Whether other keys of a body are stored is open, but its id never is.
        for (const others of [{}, { id: 500, colour: 'red' }, {}])
          results.push(
            answered(await api.post({ ...CLAMP, ...others }), 201, { id: ++id, ...CLAMP }, { extraKeys: true }),
          );
      }
      return allOf(...results);
    },
    'only invalid bodies are refused': async (context) => {
      const api = await serve(context, STOCK);
      const results: Comparison[] = [];
      for (const body of INVALID) results.push(answered(await api.post(body), 400));
      return allOf(
        ...results,
        answered(await api.get(), 200, STOCK),
        answered(await api.post({ ...CLAMP, quantity: 0 }), 201, { id: 4, ...CLAMP, quantity: 0 }),
        answered(await api.post('\n{ "quantity": 9,\n  "name": " " }\n'), 201),
      );
    },
    'only other paths answer 404': async (context) => {
      const api = await serve(context, STOCK);
      const results: Comparison[] = [];
      for (const path of OTHER_PATHS)
        results.push(answered(await api.get(path), 404), answered(await api.post(CLAMP, path), 404));
      return allOf(...results, answered(await api.post('{', '/orders'), 404), answered(await api.get(), 200, STOCK));
    },
  },
  solutions: {
    wrong: {
      partial: mutant('server.py', ['        items.append(item)\n', '']),
      'ids-from-length': mutant('server.py', ['max((known["id"] for known in items), default=0)', 'len(items)']),
      'refuses-zero': mutant('server.py', ['quantity >= 0', 'quantity > 0']),
      'ignores-post-path': mutant('server.py', [
        'if self.path != "/items":\n            return self.reply(404, NOT_FOUND)\n        try:',
        'try:',
      ]),
      'true-is-a-quantity': mutant('server.py', ['type(quantity) is int', 'isinstance(quantity, int)']),
    },
  },
});
