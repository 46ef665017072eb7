import { allOf, type CheckContext, type Comparison, defineTest, sameJson, verdict } from 'evalfarm';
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
  { id: 2, name: 'dowel', quantity: 0 },
  { id: 3, name: 'bracket', quantity: 61 },
];
const CLAMP = { name: 'clamp', quantity: 9 };

// A port for each server, since a fair one may be unable to bind a port that was only just closed.
let nextPort = 8100;

async function serve({ write, start, fetch }: CheckContext, items: object[]): Promise<Client> {
  const port = nextPort++;
  await write('items.json', JSON.stringify(items));
  await start(`python3 server.py ${port}`);
  const send = async (method: string, path: string, body?: string): Promise<Reply> => {
    const headers = body === undefined ? undefined : { 'content-type': 'application/json' };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, headers, body });
    return { request: `${method} ${path} ${body ?? ''}`.trim(), status: response.status, text: await response.text() };
  };
  return {
    get: (path = '/items') => send('GET', path),
    post: (body, path = '/items') => send('POST', path, typeof body === 'string' ? body : JSON.stringify(body)),
  };
}

function answered({ request, status, text }: Reply, expected: number, body?: unknown): Comparison {
  const rightStatus = verdict(status === expected, `${request}: expected status ${expected}, got ${status}`);
  if (body === undefined) return rightStatus;
  const { score, reason } = sameJson(text, body);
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
      const api = await serve(context, STOCK);
      return answered(await api.get(), 200, STOCK);
    },
    'POST adds an item': async (context) => {
      const api = await serve(context, STOCK);
      const stored = { id: 4, ...CLAMP };
      return allOf(answered(await api.post(CLAMP), 201, stored), answered(await api.get(), 200, [...STOCK, stored]));
    },
    'new ids follow the highest id': async (context) => {
      const gapped = await serve(context, [
        { id: 17, name: 'rivet', quantity: 3 },
        { id: 5, name: 'latch', quantity: 8 },
      ]);
      const first = answered(await gapped.post(CLAMP), 201, { id: 18, ...CLAMP });
      const spring = { name: 'spring', quantity: 2 };
      const second = answered(await gapped.post(spring), 201, { id: 19, ...spring });
      const empty = await serve(context, []);
      return allOf(first, second, answered(await empty.post(CLAMP), 201, { id: 1, ...CLAMP }));
    },
    'only invalid bodies are refused': async (context) => {
      const api = await serve(context, STOCK);
      const invalid = [
        '{"name": "clamp",',
        [CLAMP],
        { quantity: 9 },
        { name: 'clamp' },
        { ...CLAMP, name: '' },
        { ...CLAMP, name: 7 },
        { ...CLAMP, quantity: -1 },
        { ...CLAMP, quantity: 1.5 },
        { ...CLAMP, quantity: '9' },
      ];
      const results: Comparison[] = [];
      for (const body of invalid) results.push(answered(await api.post(body), 400));
      return allOf(
        ...results,
        answered(await api.get(), 200, STOCK),
        answered(await api.post({ ...CLAMP, quantity: 0 }), 201),
      );
    },
    'only other paths answer 404': async (context) => {
      const api = await serve(context, STOCK);
      return allOf(
        answered(await api.get(), 200),
        answered(await api.get('/orders'), 404),
        answered(await api.get('/items-archive'), 404),
        answered(await api.post(CLAMP, '/orders'), 404),
      );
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
    },
  },
});
