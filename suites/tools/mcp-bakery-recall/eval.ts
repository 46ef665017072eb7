import {
  allOf,
  type CheckContext,
  type CheckFunction,
  type Comparison,
  defineTest,
  jsonOf,
  type Solution,
  sameData,
  verdict,
} from 'evalfarm';

const EXAMPLE = '{"lots": ["L-001"], "batches": ["B-001", "B-002"], "shops": {"shop-01": 40}}';

async function reported({ read }: CheckContext, key: string): Promise<unknown> {
  return (jsonOf(await read('recall.json')) as Record<string, unknown> | null)?.[key];
}

function lists(key: string, ids: string[]): CheckFunction {
  return async (context) => {
    const list = await reported(context, key);
    return sameData(Array.isArray(list) ? list.toSorted() : list, ids);
  };
}

/** It reads the text, since parsing keeps only the last of two equal keys. */
async function namesEachShopOnce({ read }: CheckContext): Promise<Comparison> {
  const shops = /"shops"\s*:\s*\{[^}]*/.exec(await read('recall.json'))?.[0].match(/shop-\d+/g) ?? [];
  return verdict(new Set(shops).size === shops.length, 'a shop is listed twice');
}

function mutant(from: string, to: string): Solution {
  return { edits: [{ file: 'trace.py', from, to }] };
}

export default defineTest({
  tags: ['mcp'],
  mcpServers: { bakery: { command: 'python3 $EVALFARM_MCP_DIR/bakery.py' } },
  prompt: `Our supplier has recalled the tahini with their code TH-2291. Trace it through our production records, which are on the MCP server "bakery", and write recall.json in this form:

${EXAMPLE}

- lots: our lots of the recalled tahini.
- batches: every batch that contains any of it, however indirectly, and whether or not it was shipped.
- shops: for each shop that received any of those batches, the total number of such units that it received.

List nothing twice, and no other shops.`,
  checks: {
    'finds every lot with the recalled code': lists('lots', ['L-123', 'L-146', 'L-189']),
    'follows the lots into every batch': lists('batches', [
      'B-490',
      'B-497',
      'B-503',
      'B-524',
      'B-537',
      'B-549',
      'B-556',
      'B-575',
      'B-582',
      'B-594',
      'B-599',
    ]),
    'totals the units that each shop received': {
      weight: 2,
      check: async (context) =>
        allOf(
          sameData(await reported(context, 'shops'), {
            'shop-14': 73,
            'shop-27': 71,
            'shop-33': 12,
            'shop-58': 19,
            'shop-79': 11,
            'shop-85': 4,
          }),
          await namesEachShopOnce(context),
        ),
    },
  },
  equivalentMutants: [
    {
      file: 'trace.py',
      from: 'request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "trace", "version": "1"})',
      to: 'pass',
      reason: 'The server answers without the handshake, so recall.json is the same.',
    },
    {
      file: 'trace.py',
      from: 'send(method="notifications/initialized")',
      to: 'pass',
      reason: 'The server answers without the handshake, so recall.json is the same.',
    },
  ],
  solutions: {
    wrong: {
      'hard-coded': { files: { 'recall.json': EXAMPLE } },
      'takes-all-tahini': mutant('row["supplier_code"] == "TH-2291"', 'row["ingredient"] == "tahini"'),
      'takes-a-longer-code': mutant('row["supplier_code"] == "TH-2291"', '"TH-2291" in row["supplier_code"]'),
      'stops-at-direct-use': mutant('pending += found', 'pass'),
      'reads-one-page': mutant('for page in pages:', 'for page in pages[:1]:'),
      'counts-cancelled-shipments': mutant(' and row["status"] == "delivered"', ''),
    },
  },
});
