import { applyTraceChanges, emptyLiveTrace, KiB, NO_USAGE, traceChangesSchema } from '@evalfarm/shared';
import { expect, test } from 'vitest';
import { changesBetween } from './trace-changes.ts';

const turn = (text, more = {}) => ({
  ...{ step: 1, model: 'm', input: [], text, toolCalls: [], stop_reason: 'end_turn' },
  ...{ usage: NO_USAGE, costUsd: null, durationMs: 1, ...more },
});

/** `send` gives the JSON of the pieces that bring `received` up to date. */
function link() {
  let sent = emptyLiveTrace();
  const received = emptyLiveTrace();
  const send = (lists) => {
    const [now, pieces] = [{ ...emptyLiveTrace(), ...lists }, []];
    for (let difference = changesBetween(sent, now); difference; difference = changesBetween(sent, now)) {
      pieces.push(JSON.stringify(difference.changes));
      applyTraceChanges(received, traceChangesSchema.parse(JSON.parse(pieces.at(-1))));
      sent = difference.next;
    }
    return pieces;
  };
  return { send, received };
}

test('only what is new is sent, and nothing if nothing is', () => {
  const { send, received } = link();
  const turns = [turn('first'), turn('second')];
  expect(send({})).toEqual([]);
  expect(send({ turns })).toHaveLength(1);
  expect(send({ turns })).toEqual([]);
  turns.push(turn('third'));
  expect(send({ turns })).toEqual([expect.not.stringContaining('second')]);
  expect(received.turns).toEqual(turns);
});

test('a turn that grows in place, or proves to be a side call, is corrected', () => {
  const { send, received } = link();
  const [titles, first] = [[turn('a title'), turn('another')], turn('half')];
  send({ turns: titles });
  send({ turns: [first], sideCalls: titles });
  first.text = 'half and half';
  send({ turns: [first], sideCalls: titles });
  expect(received).toMatchObject({ turns: [{ text: 'half and half' }], sideCalls: titles });
});

test('a piece stays small, however large the turns are', () => {
  const { send, received } = link();
  const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  const wide = (value) => Object.fromEntries(many(60, (index) => [`key ${index}`, value]));
  const turns = [
    ...many(20, () => turn(`start${'x'.repeat(1_000_000)}end`)),
    turn('', { input: many(2000, () => ({ role: 'tool', text: '\0'.repeat(2000) })) }),
    turn('', { toolCalls: [{ id: '1', name: 'wide', arguments: wide(wide('y'.repeat(200))) }] }),
  ];
  for (const piece of send({ turns })) expect(piece.length).toBeLessThan(200 * KiB);
  expect(received.turns).toHaveLength(22);
  expect(received.turns[0].text).toMatch(/^startx+\n\[… \d+ characters cut …\]\nx+end$/);
  expect(received.turns[21].toolCalls[0].name).toBe('wide');
});
