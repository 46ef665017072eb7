// Connects the caller's streams to a process in a container. The relay cannot make a terminal, so the engine starts it.
import type { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { ReadStream, WriteStream } from 'node:tty';
import type Docker from 'dockerode';
import { outputChunks } from '../frames.ts';

export interface Streams {
  stdin: Readable;
  stdout: Writable;
  stderr: Writable;
}

export interface ShellProcess {
  words: string[];
  user: string;
  workdir: string;
  /** Each as NAME=VALUE. */
  env: string[];
}

const EXIT_POLL_MS = 20;
/** What a shell reports for a program whose reader has left. */
const BROKEN_PIPE_EXIT_CODE = 141;

/** Returns the exit code. The process gets a terminal if both stdin and stdout are one. */
export async function runAttached(
  container: Docker.Container,
  { words, user, workdir, env }: ShellProcess,
  streams: Streams,
): Promise<number> {
  const { stdin, stdout } = streams;
  const terminal = stdin instanceof ReadStream && stdout instanceof WriteStream ? { stdin, stdout } : undefined;
  const Tty = terminal !== undefined;
  const exec = await container.exec({
    Cmd: words,
    User: user,
    WorkingDir: workdir,
    Env: terminal ? [...env, 'TERM=xterm-256color'] : env,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
    Tty,
    ConsoleSize: terminal && [terminal.stdout.rows, terminal.stdout.columns],
  });
  const socket = (await exec.start({ hijack: true, stdin: true, Tty })) as Socket;
  // The process may end before it has read its input.
  socket.on('error', () => {});
  const resize = async (): Promise<void> => {
    if (terminal) await exec.resize({ h: terminal.stdout.rows, w: terminal.stdout.columns }).catch(() => {});
  };
  terminal?.stdout.on('resize', resize);
  terminal?.stdin.setRawMode(true);
  // Docker 20.10 ignores `ConsoleSize`, so a command that is typed ahead would find a terminal of no size.
  await resize();
  stdin.pipe(socket);
  try {
    for await (const { isStderr, bytes } of outputChunks(socket, Tty)) {
      const output = isStderr ? streams.stderr : stdout;
      if (await new Promise((written) => output.write(bytes, written))) return BROKEN_PIPE_EXIT_CODE;
    }
  } catch (error) {
    if (!['EPIPE', 'ECONNRESET'].includes(String((error as NodeJS.ErrnoException).code))) throw error;
  } finally {
    stdin.unpipe(socket).pause();
    socket.destroy();
    terminal?.stdout.off('resize', resize);
    terminal?.stdin.setRawMode(false);
  }
  for (;;) {
    const { Running, ExitCode } = await exec.inspect();
    if (!Running && ExitCode !== null) return ExitCode;
    await sleep(EXIT_POLL_MS);
  }
}
