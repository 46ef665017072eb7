import type { TrialDetail } from '@evalfarm/api';
import { escapeControls, formatOutcome, type Message, type Turn } from '@evalfarm/shared';
import { styled } from './text.ts';
import { type Quote, quoter, renderOverview, renderTurn, renderUnanswered } from './trial.ts';

/** The text of `show --follow`. It is given the trial again and again, and renders each part once. */
export class FollowedTrial {
  private readonly quote: Quote;
  private hasBegun = false;
  private attempt: number | null = null;
  private ending = '';
  /** Tells apart the turns that were printed. One may grow, or prove to be a side call and give up its number. */
  private turnKeys: string[] = [];
  /** The input of the next turn that has been printed ahead of its reply. */
  private inputKeys: string[] = [];

  constructor(full: boolean) {
    this.quote = quoter(full);
  }

  /** Empty if nothing is new. */
  renderChanges(trial: TrialDetail): string {
    const isFirst = !this.hasBegun;
    this.hasBegun = true;
    return [
      isFirst && renderOverview(trial),
      this.renderAttemptStart(trial),
      ...this.renderTurns(trial.trace),
      this.renderInput(trial.unanswered),
      this.renderAttemptEnd(trial),
    ]
      .filter(Boolean)
      .join('\n\n');
  }

  private renderAttemptStart({ shownAttempt, history }: TrialDetail): string {
    if (shownAttempt === null || shownAttempt === this.attempt) return '';
    [this.attempt, this.ending, this.turnKeys, this.inputKeys] = [shownAttempt, '', [], []];
    return styled('bold', `Attempt ${shownAttempt}, on ${escapeControls(history[shownAttempt - 1]?.worker ?? '')}`);
  }

  private renderAttemptEnd({ shownAttempt, history }: TrialDetail): string {
    const shown = history[(shownAttempt ?? 0) - 1];
    if (!shown || shown.state === 'running') return '';
    // A worker that has fallen silent may yet report, or be declared lost.
    const ending = formatOutcome(shown.result?.outcome, shown.state);
    if (ending === this.ending) return '';
    this.ending = ending;
    return styled('bold', `Attempt ${shownAttempt}: ${escapeControls(ending)}`);
  }

  private renderTurns(turns: Turn[]): string[] {
    return turns.flatMap((turn, index) => {
      const key = `${turn.durationMs} ${turn.usage.inputTokens} ${turn.usage.outputTokens}`;
      if (this.turnKeys[index] === key) return [];
      const input = this.unprinted(turn.input);
      [this.turnKeys[index], this.inputKeys] = [key, []];
      return renderTurn({ ...turn, input }, `Turn ${index + 1}`, this.quote);
    });
  }

  private renderInput(unanswered: Message[]): string {
    const input = this.unprinted(unanswered);
    this.inputKeys.push(...input.map(keyOf));
    return renderUnanswered(input, this.quote);
  }

  private unprinted(messages: Message[]): Message[] {
    return messages.filter((message) => !this.inputKeys.includes(keyOf(message)));
  }
}

/** Only the start of the text, since a live trace may have cut the middle. */
function keyOf({ role, toolCallId, text }: Message): string {
  return JSON.stringify([role, toolCallId, text.slice(0, 500)]);
}
