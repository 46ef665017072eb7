// The forms through which the dashboard changes something, and the commands that it shows where it may not.
import { type FormEvent, type ReactNode, useState } from 'react';
import { useSWRConfig } from 'swr';
import { NextStep } from '../components/next-step.tsx';
import { remember, remembered } from '../storage.ts';
import { IS_PUBLISHED, useCommandSource } from '../use-view.ts';

/** A request to the HTTP API. `path` is under `api/`. */
export interface Change {
  method: 'PUT' | 'POST' | 'DELETE';
  path: string;
  body?: object;
}

type Fields = Record<string, string | undefined>;

const NAME_KEY = 'evalfarm-name';

/** It is kept only until the page is left or loaded again. */
let knownToken = '';

/** The server refuses the password that the browser sends by itself, so the token goes as a bearer. */
async function send({ method, path, body }: Change, token: string): Promise<void> {
  if (!/^[ -~]*$/.test(token)) throw new Error('The token is wrong.');
  const response = await fetch(new URL(`api/${path}`, location.origin + location.pathname), {
    method,
    headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
    body: body && JSON.stringify(body),
  }).catch(() => undefined);
  knownToken = response?.status === 401 ? '' : token;
  if (response?.ok) return;
  if (response?.status === 401) throw new Error('The token is wrong.');
  throw new Error((await response?.json().catch(() => undefined))?.error ?? 'The server does not answer.');
}

interface ChangeFormProps {
  /** The text of its button. */
  action: string;
  changeOf(fields: Fields): Change;
  children?: ReactNode;
}

export function ChangeForm({ action, changeOf, children }: ChangeFormProps): ReactNode {
  const needsToken = useCommandSource()?.needsToken;
  const { mutate } = useSWRConfig();
  const [asksToken, setAsksToken] = useState(false);
  const [{ isBusy, error }, setState] = useState({ isBusy: false, error: '' });
  const submit = async (event: FormEvent<HTMLFormElement>): Promise<void> => {
    event.preventDefault();
    const form = event.currentTarget;
    const { token = knownToken, ...fields } = Object.fromEntries(new FormData(form)) as Fields;
    // A browser takes spaces for a value of a required field.
    if (fields.reason?.trim() === '') return setState({ isBusy, error: 'Give a reason.' });
    if (fields.by?.trim() === '') return setState({ isBusy, error: 'Give your name.' });
    if (needsToken && !token) return setAsksToken(true);
    if (isBusy) return;
    setState({ isBusy: true, error: '' });
    try {
      await send(changeOf(fields), token.trim());
    } catch (failure) {
      return setState({ isBusy: false, error: (failure as Error).message });
    }
    if (fields.by) remember(NAME_KEY, fields.by);
    setAsksToken(false);
    setState({ isBusy: false, error: '' });
    form.reset();
    form.closest('details')?.removeAttribute('open');
    await mutate(() => true);
  };
  return (
    <form className="change" onSubmit={submit}>
      {children}
      {asksToken && (
        <label>
          The server's token
          {/* biome-ignore lint/a11y/noAutofocus: the field appears because the user has pressed the button. */}
          <input name="token" type="password" autoComplete="off" required autoFocus />
        </label>
      )}
      <button type="submit" aria-disabled={isBusy}>
        {action}
      </button>
      {error && (
        <p role="alert" className="alert">
          {error}
        </p>
      )}
    </form>
  );
}

/** The fields `reason` and `by`. */
export function DecisionFields(): ReactNode {
  const user = useCommandSource()?.user;
  return (
    <>
      <label className="whole">
        Reason
        <textarea name="reason" rows={2} maxLength={2000} required />
      </label>
      <label>
        Your name
        <input name="by" maxLength={200} defaultValue={remembered(NAME_KEY) ?? user ?? ''} required />
      </label>
    </>
  );
}

interface IfAllowedProps {
  /** What the server must be able to do. */
  needs: 'takesOverrides' | 'isScheduler';
  /** What is shown if it cannot. */
  instead?: { text: string; command: string };
  children: ReactNode;
}

export function IfAllowed(props: IfAllowedProps): ReactNode {
  if (!IS_PUBLISHED) return <IfServerAllows {...props} />;
  return (
    props.instead && (
      <p className="hint">
        {props.instead.text} <code>{props.instead.command}</code>
      </p>
    )
  );
}

function IfServerAllows({ needs, instead, children }: IfAllowedProps): ReactNode {
  const source = useCommandSource();
  return source?.[needs] ? children : instead && <NextStep step={instead} className="hint" />;
}
