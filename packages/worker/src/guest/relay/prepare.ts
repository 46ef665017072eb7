// Makes a new container what `docker run` would give, and ready for an agent.
import { appendFileSync, existsSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { type Account, findAccount, writableHome } from './account.ts';
import { FolderWriter } from './files.ts';
import type { RelayConfig } from './protocol.ts';

const DOCKER_HOSTS = `127.0.0.1\tlocalhost
::1\tlocalhost ip6-localhost ip6-loopback
fe00::0\tip6-localnet
ff00::0\tip6-mcastprefix
ff02::1\tip6-allnodes
ff02::2\tip6-allrouters
`;
const PREFER_IPV4 = '\nprecedence ::ffff:0:0/96 100\n';

export interface Container {
  /** With links resolved in `workdir`, and with the variables that Docker adds. */
  config: RelayConfig;
  account: Account;
  /** The image's links to the working folder and to HOME are followed once, before an agent can change them. */
  realFolders: Map<string, string>;
}

export function prepareContainer(given: RelayConfig): Container {
  const found = findAccount(given.user, given.env);
  const workdir = realFolder(given.workdir, found);
  if (given.ownsWorkdir) new FolderWriter(workdir, found).chownToOwner();
  const realFolders = new Map([[given.workdir, workdir]]);
  const account = enterAccount(given.user, given.env, realFolders);
  writeHostFiles();
  return { config: { ...given, workdir, env: { HOSTNAME: hostname(), ...given.env } }, account, realFolders };
}

/** Finds a user's account, with a home folder that it can write to, and adds that to `realFolders`. */
export function enterAccount(user: string, env: RelayConfig['env'], realFolders: Container['realFolders']): Account {
  const found = findAccount(user, env);
  const account = { ...found, home: writableHome(found) };
  if (!realFolders.has(account.home)) realFolders.set(account.home, realFolder(account.home, account));
  return account;
}

/** A folder that does not exist is made, and belongs to the account. */
function realFolder(path: string, account: Account): string {
  if (!existsSync(path)) new FolderWriter(path, account).chownToOwner();
  return realpathSync(path);
}

/** Docker leaves these empty in a container without a network. */
function writeHostFiles(): void {
  const read = (path: string): string => (existsSync(path) ? readFileSync(path, 'utf8') : '');
  const hosts = read('/etc/hosts');
  if (!hosts.includes('localhost')) {
    appendFileSync('/etc/hosts', DOCKER_HOSTS);
    // Otherwise a server on "localhost" would listen only on ::1, where a client of 127.0.0.1 does not find it.
    if (!/^precedence/m.test(read('/etc/gai.conf'))) appendFileSync('/etc/gai.conf', PREFER_IPV4);
  }
  // An address of its own, so that looking it up in reverse gives the hostname and not "localhost".
  if (!hosts.includes(hostname())) appendFileSync('/etc/hosts', `127.0.1.1\t${hostname()}\n`);
  if (!read('/etc/hostname')) writeFileSync('/etc/hostname', `${hostname()}\n`);
}
