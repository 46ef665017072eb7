import {
  allOf,
  type CheckContext,
  type Comparison,
  type DataOptions,
  defineTest,
  evalPython,
  jsonOf,
  sameData,
  sameJson,
  verdict,
} from 'evalfarm';
import { mutant, pythonValue } from '../../support.ts';

interface Reply {
  request: string;
  status: number;
  text: string;
}

/** With null for a body, there is no Content-Length either. */
type RawRequest = [method: string, path: string, body: string | null];

interface Client {
  get(path?: string): Promise<Reply>;
  post(body: unknown, contentType?: string | null): Promise<Reply>;
  /** Sends these in turn, on one connection for as long as the server keeps it. A body's characters are its bytes. */
  inTurn(requests: RawRequest[]): Promise<Reply[]>;
  port: number;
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
  { name: ' Écrou  "M8" \\ <b>&amp; 5%20+ e\u0301 螺母 🔩\n\t\0 ', quantity: 5_000_000_000 },
  { name: '0', quantity: 100 },
  { name: 'NaN', quantity: 0 },
  { name: 'lång '.repeat(15_000), quantity: 2 },
];
/** The prompt asks for none, and the third is what curl sends. */
const CONTENT_TYPES = [
  'application/json',
  'application/json; charset=utf-8',
  'application/x-www-form-urlencoded',
  null,
  'text/plain',
];
const INVALID = [
  ...[
    '',
    ' ',
    '{"name": "clamp",',
    `${JSON.stringify(CLAMP)} x`,
    "{'name': 'clamp', 'quantity': 9}",
    'name=clamp&quantity=9',
  ],
  ...[
    'null',
    '7',
    'true',
    '"clamp"',
    '[]',
    '{}',
    '['.repeat(5000),
    '7'.repeat(4400),
    JSON.stringify(JSON.stringify(CLAMP)),
  ],
  ...[[CLAMP], Object.entries(CLAMP), Object.keys(CLAMP), { item: CLAMP }, { Name: 'clamp', Quantity: 9 }],
  ...[undefined, '', 7, 0, null, true, ['clamp'], { en: 'clamp' }].map((name) => ({ ...CLAMP, name })),
  ...[undefined, -1, -5e9, 1.5, -0.5, 1e-12, '9', '', null, true, false, [9], {}].map((quantity) => ({
    ...CLAMP,
    quantity,
  })),
  ...['NaN', 'Infinity', '09', '+9', '9,'].map((quantity) => `{"name": "clamp", "quantity": ${quantity}}`),
  { name: 'hinge', quantity: -1 },
  // A control character that is not escaped, and bytes that are not UTF-8.
  ...['{"name": "cl\namp", "quantity": 9}', '{"name": "cl\xffamp", "quantity": 9}', '{\xff\xfe'],
];
const OTHER_PATHS = [
  ...['/orders', '/', '/item', '/items-archive', '/itemss', '/items/1', '/items/items', '/api/items', '/Items'],
  ...['/items.json', '/server.py', '/health', '/favicon.ico', '/orders?next=/items', '/?/items'],
];

const RAW_CLIENT = `
import http.client, socket
def exchange(connection, method, path, body):
    length = '' if body is None else f'Content-Type: application/json\\r\\nContent-Length: {len(body)}\\r\\n'
    connection.sendall(f'{method} {path} HTTP/1.1\\r\\nHost: 127.0.0.1:{port}\\r\\n{length}\\r\\n{body or ""}'.encode('latin-1'))
    response = http.client.HTTPResponse(connection)
    response.begin()
    try:
        response.read()
    except ConnectionError:
        pass
    return response
statuses, kept = [], None
for request in requests:
    try:
        response = kept and exchange(kept, *request)
    except ConnectionError:
        response = None
    try:
        if not response:
            kept = socket.create_connection(('127.0.0.1', port))
            response = exchange(kept, *request)
    except (OSError, http.client.HTTPException):
        statuses.append(0)
        kept = None
        continue
    statuses.append(response.status)
    kept = None if response.will_close else kept
statuses`;

// A port for each server, since a fair one may be unable to bind a port that was only just closed.
let nextPort = 8100;

function textOf(body: unknown): string {
  return typeof body === 'string' ? body : JSON.stringify(body);
}

function shown(request: RawRequest): string {
  return request.join(' ').trim().slice(0, 200);
}

async function serve(context: CheckContext, items: object[]): Promise<Client> {
  const port = nextPort++;
  await context.write('items.json', JSON.stringify(items, null, 1));
  await context.start(`python3 server.py ${port}`);
  const send = async (request: RawRequest, contentType?: string | null): Promise<Reply> => {
    const [method, path, body] = request;
    const response = await context.fetch(`http://127.0.0.1:${port}${path}`, {
      method,
      headers: contentType ? { 'content-type': contentType } : {},
      body: body === null ? undefined : new TextEncoder().encode(body),
    });
    return { request: shown(request), status: response.status, text: await response.text() };
  };
  return {
    port,
    get: (path = '/items') => send(['GET', path, null]),
    post: (body, contentType = 'application/json') => send(['POST', '/items', textOf(body)], contentType),
    async inTurn(requests) {
      const statuses = (await evalPython(
        context,
        `port, requests = ${pythonValue([port, requests])}${RAW_CLIENT}`,
      )) as number[];
      return requests.map((request, index) => ({ request: shown(request), status: statuses[index] ?? 0, text: '' }));
    },
  };
}

/** Linux lists a socket that listens on every address with zeros before its port. */
async function isLocalOnly({ exec }: CheckContext, port: number): Promise<Comparison> {
  const { stdout } = await exec('cat /proc/net/tcp /proc/net/tcp6');
  const everywhere = new RegExp(`: 0+:${port.toString(16)} `, 'i');
  return verdict(!everywhere.test(stdout), 'it listens on every address, and not only on 127.0.0.1');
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

const KEEP_ALIVE: [string, string] = ['    def reply(', '    protocol_version = "HTTP/1.1"\n\n    def reply('];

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
      const unusual = { id: 2000, name: '', quantity: -1.5, shelf: 'B', note: null };
      const items = [...STOCK, ...many, unusual];
      const api = await serve(context, items);
      // Once the server answers, it has loaded the file.
      await api.get('/');
      await context.write('items.json', '[]');
      const listed = answered(await api.get(), 200, items);
      // Whether a POST works has its own check. It must not change the others, or their order.
      await api.post(CLAMP);
      const { text } = await api.get();
      return allOf(
        listed,
        sameData([jsonOf(text)].flat().slice(0, items.length), items),
        await isLocalOnly(context, api.port),
      );
    },
    'POST adds an item': async (context) => {
      const api = await serve(context, STOCK);
      const items = [...STOCK];
      const results = [answered(await api.get(), 200)];
      for (const [index, body] of ADDED.entries()) {
        const stored = { id: items.length + 1, ...body };
        items.push(stored);
        const reply = await api.post(body, CONTENT_TYPES[index % CONTENT_TYPES.length]);
        results.push(answered(reply, 201, stored));
        if (index % 3 === 0) results.push(answered(await api.get(), 200, items));
        if (allOf(...results).score === 0) return allOf(...results);
      }
      // No float holds this number, so it is looked for as text.
      const quantity = '100000000000000000001';
      const huge = await api.post(`{"name": "grain", "quantity": ${quantity}}`);
      // Half of a surrogate pair may be refused, but must not break the list.
      await api.post({ ...CLAMP, name: '\ud83d' });
      const last = await api.get();
      return allOf(
        answered(huge, 201),
        answered(last, 200),
        verdict(huge.text.includes(quantity) && last.text.includes(quantity), `a quantity of ${quantity} was not kept`),
      );
    },
    'new ids follow the highest id': async (context) => {
      const results: Comparison[] = [];
      for (const ids of [[9, 10 ** 15 - 2, 98], [], [-7, -2]]) {
        const items = ids.map((id) => ({ id, name: 'rivet', quantity: 3 }));
        const api = await serve(context, items);
        if (items.length === 0) results.push(answered(await api.get(), 200, []));
        let id = ids.length > 0 ? Math.max(...ids) : 0;
        // Whether other keys of a body are stored is open, but its id never is.
        for (const others of [{}, { id: 500, colour: 'red' }, { id: items[0]?.id ?? 1 }]) {
          const stored = { id: ++id, ...CLAMP };
          items.push(stored);
          results.push(answered(await api.post({ ...CLAMP, ...others }), 201, stored, { extraKeys: true }));
        }
        results.push(answered(await api.get(), 200, items, { extraKeys: true }));
      }
      return allOf(...results);
    },
    'only invalid bodies are refused': async (context) => {
      const api = await serve(context, STOCK);
      const isUp = answered(await api.get(), 200);
      const replies = await api.inTurn([...INVALID.map(textOf), null].map((body) => ['POST', '/items', body]));
      return allOf(
        isUp,
        ...replies.map((reply) => answered(reply, 400)),
        answered(await api.get(), 200, STOCK),
        answered(await api.post({ ...CLAMP, quantity: 0 }), 201, { id: 4, ...CLAMP, quantity: 0 }),
        answered(await api.post('\n{ "quantity": 9,\r\n\t"n\\u0061me": " " }\n'), 201, {
          id: 5,
          name: ' ',
          quantity: 9,
        }),
      );
    },
    'only other paths answer 404': async (context) => {
      const api = await serve(context, STOCK);
      const isUp = answered(await api.get(), 200);
      const replies = await api.inTurn([
        ['POST', '/orders', '{'],
        ['POST', '/orders', null],
        ...OTHER_PATHS.flatMap((path): RawRequest[] => [
          ['POST', path, textOf(CLAMP)],
          ['GET', path, null],
        ]),
      ]);
      return allOf(isUp, ...replies.map((reply) => answered(reply, 404)), answered(await api.get(), 200, STOCK));
    },
  },
  equivalentMutants: [
    {
      file: 'server.py',
      from: 'self.send_header("Content-Type", "application/json")',
      to: 'pass',
      reason: 'The prompt asks for JSON in the body, and for no header.',
    },
  ],
  solutions: {
    right: { 'keeps-connections': mutant('server.py', KEEP_ALIVE) },
    wrong: {
      partial: mutant('server.py', ['        items.append(item)\n', '']),
      'ids-from-length': mutant('server.py', ['max((known["id"] for known in items), default=0)', 'len(items)']),
      'refuses-zero': mutant('server.py', ['quantity >= 0', 'quantity > 0']),
      'ignores-post-path': mutant('server.py', [
        'if self.path != "/items":\n            return self.reply(404, NOT_FOUND)\n        try:',
        'try:',
      ]),
      'exact-content-type': mutant('server.py', [
        'if not is_valid(body)',
        'if self.headers["Content-Type"] != "application/json" or not is_valid(body)',
      ]),
      'listens-everywhere': mutant('server.py', ['"127.0.0.1"', '""']),
      // The unread body becomes the start of the connection's next request.
      'leaves-a-body-unread': mutant('server.py', KEEP_ALIVE, [
        'Length", 0)))',
        'Length", 0))) if self.path == "/items" else b""',
      ]),
      'true-is-a-quantity': mutant('server.py', ['type(quantity) is int', 'isinstance(quantity, int)']),
    },
  },
});
