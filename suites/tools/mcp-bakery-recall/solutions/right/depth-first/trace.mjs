import assert from 'node:assert';
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const { command, args } = JSON.parse(process.env.EVALFARM_MCP_SERVERS).bakery;
const server = spawn(command, args);
const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);

async function request(method, params) {
  send({ id: crypto.randomUUID(), method, params });
  return JSON.parse((await lines.next()).value);
}
const call = async (name, input) => JSON.parse((await request('tools/call', { name, arguments: input })).result.content[0].text);

// What a real client does first, so that validating the test also proves this part of the server.
const hello = { protocolVersion: '2024-11-05', capabilities: {}, clientInfo: { name: 'trace', version: '1' } };
assert.equal((await request('initialize', hello)).result.protocolVersion, hello.protocolVersion);
send({ method: 'notifications/initialized' });
assert.deepEqual((await request('ping')).result, {});
assert.equal((await request('resources/list')).error.code, -32601);
assert((await request('tools/list')).result.tools.every(({ inputSchema }) => inputSchema.type === 'object'));

const batches = new Set();
async function follow(id) {
  for (const { batch } of (await call('where_used', { id })).batches) {
    batches.add(batch);
    await follow(batch);
  }
}
const { deliveries } = await call('list_deliveries');
const lots = deliveries.flatMap((row) => (row.supplier_code === 'TH-2291' ? row.lot : [])).reverse();
for (const lot of lots) await follow(lot);

const shops = {};
let cursor;
do {
  const page = await call('list_shipments', { cursor });
  for (const { shop, batch, status, units } of page.shipments) {
    if (batches.has(batch) && status !== 'cancelled') shops[shop] = (shops[shop] ?? 0) + units;
  }
  cursor = page.next_cursor;
} while (cursor);

console.log(JSON.stringify({ shops, batches: [...batches], lots }, null, 2));
server.stdin.end();
