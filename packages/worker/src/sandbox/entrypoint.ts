import { shellQuote } from '@evalfarm/shared';

export const KEEP_ALIVE = ['sh', '-c', 'sleep infinity'];

/**
 * A script that starts an entry point in the background, since it ends by running its arguments. The script fails if the
 * entry point fails within a second, and returns as soon as that has become the keep-alive command.
 */
export function entrypointScript(words: string[]): string {
  return `${words.map(shellQuote).join(' ')} &
for _ in 1 2 3 4 5 6 7 8 9 10; do
  case $(tr '\\0' ' ' </proc/$!/cmdline) in 'sleep infinity ' | 'sh -c sleep infinity ') exit 0 ;; esac
  sleep 0.1
  kill -0 $! || { wait $!; exit; }
done 2>/dev/null`;
}
