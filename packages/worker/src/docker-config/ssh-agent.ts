import { spawn } from 'node:child_process';
import { Agent } from 'node:http';
import type { Socket } from 'node:net';
import { lastLine, shellQuote } from '@evalfarm/shared';

/** Makes one socket both the input and the output of ssh, and after a failure holds it open until the worker has read why. */
const LAUNCHER = 'ssh "$@" <&3 >&3 || { echo "ssh exited with $?" >&2; cat <&3; }';

/**
 * Reaches an engine as the Docker CLI does, through the `ssh` program. dockerode's own client knows neither
 * ~/.ssh/config nor key files, and does not check the host's key.
 */
export class SshAgent extends Agent {
  private readonly args: string[];

  constructor({ username, hostname, port, pathname }: URL) {
    super({ keepAlive: true });
    const socket = pathname.length > 1 ? `--host ${shellQuote(`unix://${decodeURIComponent(pathname)}`)} ` : '';
    this.args = [
      // A worker has no terminal on which to ask for a password.
      ...['-T', '-o', 'BatchMode=yes', '-o', 'ConnectTimeout=30'],
      ...(username ? ['-l', decodeURIComponent(username)] : []),
      ...(port ? ['-p', port] : []),
      ...['--', hostname.replace(/^\[|\]$/g, ''), `docker ${socket}system dial-stdio`],
    ];
  }

  override createConnection(): Socket {
    // Detached, so that Ctrl-C leaves the connections that the worker needs to clean up. It ends when its socket closes.
    const child = spawn('/bin/sh', ['-c', LAUNCHER, 'sh', ...this.args], {
      stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
      detached: true,
    });
    const [stderr, socket] = child.stdio.slice(2) as [Socket, Socket];
    let said = '';
    stderr.unref().on('data', (chunk) => {
      said = (said + chunk).slice(-2000);
      const reason = /^([\s\S]*)ssh exited with \d+\n$/.exec(said)?.[1];
      if (reason !== undefined)
        socket.destroy(Object.assign(new Error(lastLine(reason || said)), { code: 'ECONNRESET' }));
    });
    child.on('error', (error) => socket.destroy(error)).unref();
    return socket;
  }
}
