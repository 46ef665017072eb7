// What --notify posts. Slack shows `text` and ignores the fields that it does not know, which are for programs.
import { finishStep, type GateResult, type Run, type RunStatus, type RunSummary } from '@evalfarm/results';
import { formatScore, formatSpend, type ModelWait, oneLine, plural, targetName, totalCost } from '@evalfarm/shared';
import { formatRunState } from '@evalfarm/shared/run-state';

export interface Notification {
  event: 'run_ended' | 'budget_spent' | 'model_paused' | 'gate_failed';
  run: string;
  name: string | null;
  labels: Record<string, string>;
  at: string;
  text: string;
  [field: string]: unknown;
}

type NamedRun = Pick<RunSummary, 'run'> & Partial<Pick<RunSummary, 'name' | 'labels'>>;

/** Even with every character escaped, these keep `text` below the 40,000 characters at which Slack cuts it. */
const MAX_LISTED = 10;
const MAX_LINE_CHARS = 300;

const AS_PLAIN_TEXT = { mrkdwn: false, parse: 'none', unfurl_links: false, unfurl_media: false };
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
/** The places inside a mention, a URL, a bare domain and a Markdown link. */
const LINK_JOINTS = /(?<=(?<![a-z\d])@)|(?<=:)(?=\/\/)|(?<=\.)(?=\p{L}{2})|(?<=\])(?=\()/giu;
const ZERO_WIDTH_SPACE = '\u200b';

/** `sourceFlag` is what another command needs to find the run. */
export function endMessage(status: RunStatus, sourceFlag = ''): Notification {
  const { state, stopCause, total, passed, failed, errors, cancelled, pending, budgetUsd } = status;
  const counts = [
    `${passed} of ${plural(total, 'trial')} passed`,
    failed > 0 && `${failed} failed`,
    errors > 0 && state !== 'finished' && plural(errors, 'error'),
    `cost ${formatSpend(status)}`,
  ];
  const targets = status.targets.toSorted((a, b) => (b.score ?? -1) - (a.score ?? -1));
  const finish = finishStep(status, false, (name, run) => `evalfarm ${name} ${run} ${sourceFlag}`.trim());
  const lines = [
    `${title(status)} ${state === 'finished' ? '' : 'was '}${formatRunState(status)}: ${counts.filter(Boolean).join(', ')}`,
    ...listed(
      targets,
      (one) => `${targetName(one)}: score ${formatScore(one.score)}, ${one.passed}/${one.total} passed`,
    ),
    ...(finish ? [`${finish.text} ${finish.command}`] : []),
  ];
  return message(stopCause === 'budget' ? 'budget_spent' : 'run_ended', status, lines, {
    ...{ state, stopCause, total, passed, failed, errors, cancelled, pending, budgetUsd },
    spentUsd: totalCost(status),
    targets: targets.map(({ agent, model, score, total, passed, failed, errors }) => {
      return { agent, model, score, total, passed, failed, errors };
    }),
  });
}

export function pauseMessage({ id, origin }: Pick<Run, 'id' | 'origin'>, waits: ModelWait[]): Notification {
  const run = { run: id, name: origin.name, labels: origin.labels };
  const pauses = waits.map(({ model, reason }) => ({ model, reason }));
  const lines = [
    `${title(run)} has ${plural(pauses.length, 'paused model')}`,
    ...listed(pauses, ({ model, reason }) => `${model}: ${reason}`),
  ];
  return message('model_paused', run, lines, { pauses });
}

export function gateMessage(run: NamedRun, gates: GateResult[]): Notification {
  const lines = [
    `${title(run)} failed ${gates.length === 1 ? 'a gate' : 'gates'}`,
    ...listed(gates, (one) => `${one.gate}: ${targetName(one)}: ${one.message}`),
  ];
  return message('gate_failed', run, lines, { gates });
}

function title({ run, name }: NamedRun): string {
  return name ? `Run ${name} (${run})` : `Run ${run}`;
}

function listed<Item>(items: Item[], describe: (item: Item) => string): string[] {
  const more = items.length - MAX_LISTED;
  return [
    ...items.slice(0, MAX_LISTED).map((item) => `• ${describe(item)}`),
    ...(more > 0 ? [`and ${more} more`] : []),
  ];
}

function message(event: Notification['event'], about: NamedRun, lines: string[], fields: object): Notification {
  const { run, name = null, labels = {} } = about;
  const text = lines.map(plainLine).join('\n');
  return { event, run, name, labels, at: new Date().toISOString(), ...fields, text, ...AS_PLAIN_TEXT };
}

/**
 * Names and providers' errors must notify nobody and link nowhere. Slack's own syntax needs `<`. The invisible space is
 * for what a chat service finds by itself, since not every one that takes Slack's format heeds its switches.
 */
function plainLine(line: string): string {
  return oneLine(line, MAX_LINE_CHARS)
    .replace(LINK_JOINTS, ZERO_WIDTH_SPACE)
    .replace(/[&<>]/g, (char) => ENTITIES[char] ?? char);
}
