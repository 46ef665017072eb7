import { execFileSync } from 'node:child_process';
import { closeSync, constants, fchownSync, mkdirSync, openSync, unlinkSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { runtimeCommand } from './layout.ts';

export interface Owner {
  uid: number;
  gid: number;
}

const BATCH = 24;

/**
 * Standard streams for a child. Node would give it sockets, on which opening /dev/stdin or /dev/stdout fails,
 * and right solutions do both. So it gets a real file and real pipes.
 */
export class Pipes {
  private spare: string[] = [];
  private made = 0;

  constructor(private readonly folder: string) {}

  input(text: string, owner: Owner | undefined): number {
    const path = this.newPath();
    writeFileSync(path, text);
    return this.claim(path, openSync(path, 'r'), owner);
  }

  output(owner: Owner | undefined): { fd: number; reader: Socket } {
    if (this.spare.length === 0) {
      const paths = Array.from({ length: BATCH }, () => this.newPath());
      const [program, ...args] = runtimeCommand('mkfifo', ...paths);
      execFileSync(program, args, { env: {}, stdio: 'ignore' });
      this.spare = paths;
    }
    const path = this.spare.pop() as string;
    const readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      return { fd: this.claim(path, openSync(path, 'w'), owner), reader: new Socket({ fd: readEnd, writable: false }) };
    } catch (error) {
      closeSync(readEnd);
      throw error;
    }
  }

  private newPath(): string {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    return `${this.folder}/${this.made++}`;
  }

  private claim(path: string, fd: number, owner: Owner | undefined): number {
    if (owner) fchownSync(fd, owner.uid, owner.gid);
    unlinkSync(path);
    return fd;
  }
}
