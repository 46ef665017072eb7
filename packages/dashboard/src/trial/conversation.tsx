import type { TrialView, TurnView } from '@evalfarm/results/views';
import { formatCost, formatDuration, formatUsage } from '@evalfarm/shared/display';
import { agentRunTitle, formatAgentEnding } from '@evalfarm/shared/trial-display';
import { Fragment, type ReactNode } from 'react';
import { Empty, Section } from '../components/layout.tsx';
import { Pager } from '../components/pager.tsx';
import { TextBlock } from '../components/text-block.tsx';

const ROLES = { system: 'System prompt', user: 'User', assistant: 'Assistant, earlier', tool: 'Tool result' };
const COLLAPSE_OVER_CHARS = 3000;

function Messages({ messages }: { messages: TurnView['input'] }): ReactNode {
  return [...messages.entries()].map(([position, { role, text }]) => (
    <TextBlock
      key={position}
      title={ROLES[role]}
      text={text}
      kind={role === 'tool' ? undefined : 'speech'}
      isCollapsed={role === 'system' || text.length > COLLAPSE_OVER_CHARS}
    />
  ));
}

function Turn({ turn }: { turn: TurnView }): ReactNode {
  const { number, model, usage, costUsd, durationMs, stop_reason: stop } = turn;
  const metrics = [formatUsage(usage), formatDuration(durationMs), costUsd !== null && formatCost(costUsd), stop];
  return (
    <article className="card" data-turn={number ?? undefined}>
      <h3>
        {number === null ? `Side call to ${model}` : `Turn ${number}`}{' '}
        <small>{metrics.filter(Boolean).join(' · ')}</small>
      </h3>
      <Messages messages={turn.input} />
      <TextBlock title="Reasoning" text={turn.reasoning} kind="speech" isCollapsed />
      <TextBlock title="Assistant" text={turn.text} kind="speech" />
      {[...turn.toolCalls.entries()].map(([position, call]) => (
        <Fragment key={position}>
          <TextBlock title={`Calls ${call.name}`} text={call.arguments} kind="command" />
          <TextBlock title="Result" text={call.result} />
        </Fragment>
      ))}
      {turn.omitted > 0 && <p className="hint">And {turn.omitted} more messages and calls, which the download has.</p>}
    </article>
  );
}

/**
 * The agent's output for one step. If the trace has turns, they already show the prompt and the answer, so those are
 * left out.
 */
function AgentRunCard({
  agentRun,
  title,
  hasTurns,
}: {
  agentRun: TrialView['acts'][number];
  title: string;
  hasTurns: boolean;
}): ReactNode {
  const { prompt, answer, agent, run } = agentRun;
  const stdout = hasTurns && agent.stdout.trim() === answer.trim() ? '' : agent.stdout;
  if (hasTurns && ![stdout, agent.stderr, run?.stdout, run?.stderr].some((text) => text?.trim())) return null;
  return (
    <article className="card">
      <h3>
        {title} <small>{formatAgentEnding(agentRun)}</small>
      </h3>
      <TextBlock title="Prompt" text={hasTurns ? '' : prompt} kind="speech" />
      <TextBlock title="The agent's stdout" text={stdout} isCollapsed={hasTurns} />
      <TextBlock title="The agent's stderr" text={agent.stderr} isCollapsed={hasTurns && agent.exitCode === 0} />
      <TextBlock title={`Stdout of the test's run, which exited with ${run?.exitCode}`} text={run?.stdout} />
      <TextBlock title={`Stderr of the test's run, which exited with ${run?.exitCode}`} text={run?.stderr} />
    </article>
  );
}

function whyNoTrace({ status, unneeded, history }: TrialView): string {
  if (history.length > 0) return 'This attempt ended before its agent began, or its trace was not kept.';
  if (status !== 'cancelled') return 'The trial was imported without one.';
  return unneeded ? "The run's stopping rule did not need this trial." : 'The trial was cancelled before it began.';
}

function whyPending({ inProgress }: TrialView): string {
  return inProgress ? 'The trial is waiting for a worker.' : 'The trial is waiting for its run to be resumed.';
}

/** What follows the last turn of an attempt that has no result. */
function OpenEnd({ trial: { unanswered, outcome, conversation } }: { trial: TrialView }): ReactNode {
  const isLastPage = conversation.page === conversation.pages;
  return (
    <>
      {unanswered.length > 0 && isLastPage && (
        <article className="card">
          <h3>
            Sent to the model <small>{outcome === 'running' ? 'no reply yet' : 'no reply was recorded'}</small>
          </h3>
          <Messages messages={unanswered} />
        </article>
      )}
      {outcome === 'running' && (
        <p className="hint">The trial is running. New turns appear {isLastPage ? 'here' : 'on the last page'}.</p>
      )}
    </>
  );
}

export function Conversation({ trial }: { trial: TrialView }): ReactNode {
  const { conversation, acts, unanswered, outcome } = trial;
  return (
    <Section title="Conversation">
      {conversation.total + acts.length + unanswered.length === 0 && outcome !== 'running' && (
        <Empty title="There is no trace.">{outcome === 'pending' ? whyPending(trial) : whyNoTrace(trial)}</Empty>
      )}
      {[...conversation.items.entries()].map(([position, turn]) => (
        <Turn key={`${conversation.page} ${position}`} turn={turn} />
      ))}
      {conversation.page === conversation.pages &&
        [...acts.entries()].map(([position, agentRun]) => (
          <AgentRunCard
            key={position}
            agentRun={agentRun}
            title={agentRunTitle(acts, position)}
            hasTurns={conversation.total > 0}
          />
        ))}
      <OpenEnd trial={trial} />
      <Pager list={conversation} noun="call" />
    </Section>
  );
}
