import { describe, expect, test, vi } from 'vitest';
import { endMessage, gateMessage, pauseMessage } from '../packages/api/src/notify/messages.ts';
import { PauseFilter } from '../packages/api/src/notify/pause-filter.ts';
import { Webhook } from '../packages/api/src/notify/webhook.ts';
import { until } from './services/process.ts';
import { startWebhook, WEBHOOK_SECRET } from './support/webhook.ts';

vi.hoisted(() => {
  process.env.EVALFARM_TEST_TIMERS = 'notifyRetry=10';
  process.env.no_proxy = '127.0.0.1';
});

const MINUTE = 60_000;

describe('a delivery', () => {
  async function webhookThat(answer) {
    const server = await startWebhook(answer);
    const warnings = [];
    return { ...server, warnings, webhook: new Webhook(server.url, (warning) => warnings.push(warning)) };
  }

  test('is retried until it arrives, with one warning, and keeps its place in the order', async () => {
    const replies = [{ status: 500 }, 'drop', { status: 429 }, { status: 408 }];
    const { webhook, messages, tries, warnings } = await webhookThat((count) => replies[count - 1]);
    await Promise.all([webhook.post({ n: 1 }), webhook.post({ n: 2 })]);
    expect(messages).toEqual([{ n: 1 }, { n: 2 }]);
    expect(tries).toHaveLength(6);
    expect(tries[0].headers['content-type']).toMatch(/^application\/json/);
    expect(warnings).toEqual([expect.stringMatching(/to 127\.0\.0\.1:\d+ failed, and is tried again: HTTP 500/)]);
  });

  test('waits as long as Retry-After says, even while closing', async () => {
    const busy = { status: 429, headers: { 'retry-after': '1' } };
    const { webhook, messages, tries, warnings } = await webhookThat((count) => count === 1 && busy);
    webhook.post({ n: 1 });
    await until(() => warnings.length > 0);
    await webhook.close(10 * MINUTE);
    expect(messages).toEqual([{ n: 1 }]);
    expect(tries[1].at - tries[0].at).toBeGreaterThanOrEqual(1000);
  });

  test.each([
    ['a day', '86400', (webhook) => webhook.post({})],
    ['longer than closing may take', '1800', (webhook) => webhook.close(20 * MINUTE)],
  ])('is given up at once if Retry-After is %s', async (_what, seconds, then) => {
    const { webhook, tries, warnings } = await webhookThat(() => ({
      status: 503,
      headers: { 'retry-after': seconds },
    }));
    webhook.post({});
    await until(() => warnings.length > 0);
    await then(webhook);
    expect(tries).toHaveLength(1);
    expect(warnings.at(-1)).toContain('was not delivered: it asks for a wait of');
  });

  test.each([
    [{ status: 410, body: 'channel_is_archived' }, 'HTTP 410 (channel_is_archived).'],
    [{ status: 404, body: `Cannot POST /services/${WEBHOOK_SECRET}` }, 'HTTP 404.'],
    [{ status: 400, body: 'x'.repeat(1_000_000) }, 'HTTP 400.'],
    [{ status: 307, headers: { location: '/elsewhere' } }, 'HTTP 307.'],
  ])('that is refused is not tried again: %#', async (reply, reason) => {
    const { webhook, url, tries, warnings } = await webhookThat(() => reply);
    await webhook.post({});
    expect(tries).toHaveLength(1);
    expect(warnings).toEqual([`A notification to ${new URL(url).host} was not delivered: ${reason}`]);
  });

  test('sends the login in its URL as basic auth', async () => {
    const { url, tries } = await startWebhook();
    await new Webhook(`${url.replace('//', '//me:p%40ss%@')}?a=1`, () => {}).post({});
    const headers = { authorization: `Basic ${btoa('me:p@ss%')}` };
    expect(tries).toMatchObject([{ path: `/services/${WEBHOOK_SECRET}?a=1`, headers }]);
  });
});

describe("a message's text", () => {
  const HOSTILE = '<!channel> <@U1> @here <https://a.example|b> www.a.example [c](//d) &lt;\nRun 2 finished';
  const run = { run: 'r', name: `n ${HOSTILE}` };
  const target = { agent: HOSTILE, model: 'o/m', score: 1, passed: 1, total: 1 };
  const counts = {
    state: 'finished',
    total: 1,
    passed: 1,
    errors: 0,
    pending: 0,
    cancelled: 0,
    unneeded: 0,
    costUsd: 0,
  };

  test.each([
    endMessage({ ...run, ...counts, targets: [target] }),
    pauseMessage({ id: 'r', origin: run }, [{ model: 'o/m', reason: HOSTILE }]),
    gateMessage(run, [{ ...target, gate: 'baseline', message: HOSTILE }]),
  ])('of $event can mention nobody, link nowhere and forge no line', (message) => {
    expect(message).toMatchObject({ name: run.name, mrkdwn: false, parse: 'none', unfurl_links: false });
    expect(message.text).not.toMatch(/[<>]|@\w|:\/\/|\.example|]\(/);
    const lines = message.text.replaceAll('\u200b', '').split('\n');
    const escaped =
      '&lt;!channel&gt; &lt;@U1&gt; @here &lt;https://a.example|b&gt; www.a.example [c](//d) &amp;lt; Run';
    expect(lines).toEqual([expect.stringContaining(escaped), expect.stringContaining(escaped)]);
  });

  test("stays within Slack's limit, while the fields keep everything", () => {
    const waits = Array.from({ length: 100 }, (_, index) => ({ model: `o/m${index}`, reason: '&'.repeat(5000) }));
    const { text, pauses } = pauseMessage({ id: 'r', origin: {} }, waits);
    expect(text.length).toBeLessThan(40_000);
    expect(text).toMatch(/^Run r has 100 paused models\n.*\nand 90 more$/s);
    expect(pauses).toEqual(waits);
  });
});

describe('of a night of pauses', () => {
  /** Gives the minute and the models of each message. */
  function posted(minutes, pausedAt) {
    const filter = new PauseFilter();
    return Array.from({ length: minutes }, (_, minute) => {
      const waits = pausedAt(minute).map((model) => ({ model, reason: `down at ${minute}`, paused: true }));
      const due = filter.due([...waits, { model: 'throttled', reason: '429', paused: false }], minute * MINUTE);
      return [minute, ...due.map(({ model }) => model)];
    }).filter((message) => message.length > 1);
  }

  test('a model that stays down is posted once', () => {
    expect(posted(600, () => ['a'])).toEqual([[0, 'a']]);
  });

  test('a model that flaps is posted once an hour, and does not hide another', () => {
    const pausedAt = (minute) => [...(minute % 2 ? [] : ['a']), ...(minute >= 21 ? ['b'] : [])];
    expect(posted(150, pausedAt).map(String)).toEqual(['0,a', '21,b', '60,a', '120,a']);
  });

  test('models that go down one after another share a message', () => {
    const pausedAt = (minute) => ['a', 'b', 'c', 'd'].slice(0, minute + 1);
    expect(posted(60, pausedAt).map(String)).toEqual(['0,a', '5,b,c,d']);
  });
});
