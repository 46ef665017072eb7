import { mkdirSync, realpathSync, statfsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { hasReachedMemoryLimit, oomKills, refusedForks } from '../cgroup.ts';
import { runCommand } from '../command.ts';
import { Pipes } from '../pipes.ts';
import { splice } from '../splice.ts';
import { hostLoad, measureStarvation } from '../starvation.ts';
import { findAccount } from './account.ts';
import { placeArtifact } from './artifact.ts';
import { FolderWriter, isBelow, readText } from './files.ts';
import { connectToMcpServer, setUpMcpServer } from './mcp.ts';
import type { Container } from './prepare.ts';
import { keepRunningProcesses, stopProcesses } from './processes.ts';
import type { ExecRequest, McpRequest, StopReport, SwitchUserRequest } from './protocol.ts';
import { jsonRoute, type Route, startStream } from './route.ts';
import { switchUser } from './switch-user.ts';
import { accept, dial, listen } from './tunnels.ts';
import { workspaceRoutes } from './workspace-routes.ts';

const MIN_FREE_BYTES = 1024 * 1024;

function isHostDiskFull(): boolean {
  const { bavail, bsize } = statfsSync('/');
  return bavail * bsize < MIN_FREE_BYTES;
}

export function createRoutes(container: Container): Record<string, Route> {
  const { config, account, realFolders } = container;
  const { workdir, maxOutputBytes } = config;
  const real = (folder: string): string => realFolders.get(folder) ?? folder;
  // /dev is in memory, so it is in no snapshot or image, and only root can write to it.
  const pipes = new Pipes('/dev/.relay');
  const killers = new Map<string, AbortController>();

  return {
    '/ready': jsonRoute(hostLoad),

    '/starved': jsonRoute(({ inLastMs }: { inLastMs: number }) => measureStarvation().lostMs(inLastMs)),

    '/exec': jsonRoute(({ command, env, id, user, ...rest }: ExecRequest) => {
      const killer = new AbortController();
      if (id) killers.set(id, killer);
      const runner = user ? findAccount(user, config.env) : account;
      const { home } = runner.uid === account.uid ? account : runner;
      const options = { maxOutputBytes, ...rest, cwd: workdir, owner: runner, pipes, signal: killer.signal };
      return runCommand(command, { ...options, env: { ...config.env, HOME: home, ...env } });
    }),

    '/kill': jsonRoute(({ id }: { id: string }) => killers.get(id)?.abort()),

    '/keep': jsonRoute(keepRunningProcesses),

    '/stop': jsonRoute(
      async ({ everything }: { everything: boolean }): Promise<StopReport> => ({
        processes: await stopProcesses(everything),
        oomKills: oomKills(),
        reachedMemoryLimit: hasReachedMemoryLimit(),
        refusedForks: refusedForks(),
        isHostDiskFull: isHostDiskFull(),
      }),
    ),

    '/mcp': jsonRoute((request: McpRequest) => setUpMcpServer(request, config, account)),

    '/read': jsonRoute(({ path }: { path: string }) => readText(resolve(workdir, path), maxOutputBytes)),

    '/write': jsonRoute(({ path, text }: { path: string; text: string }) => {
      if (path.startsWith('~/')) return new FolderWriter(real(account.home), account).write(path.slice(2), text);
      const target = resolve(workdir, path);
      if (workdir !== '/' && isBelow(workdir, target)) return new FolderWriter(workdir, account).write(target, text);
      // Links outside the workspace, such as /lib, are the image's own.
      mkdirSync(dirname(target), { recursive: true });
      return new FolderWriter(realpathSync(dirname(target)), account).write(basename(target), text);
    }),

    '/switch-user': jsonRoute((request: SwitchUserRequest) => switchUser(container, request)),

    '/artifact': (stream, query) => placeArtifact(stream, String(query.get('path')), query.get('kind') === 'folder'),

    ...workspaceRoutes(container, account),

    async '/listen'(stream, query) {
      startStream(stream, await listen(stream, String(query.get('address'))));
    },

    async '/accept'(stream, query) {
      splice(accept(Number(query.get('port'))), startStream(stream));
    },

    async '/connect'(stream, query) {
      splice(await dial(Number(query.get('port')), query.get('address')), startStream(stream));
    },

    async '/connect-mcp'(stream, query) {
      splice(await connectToMcpServer(String(query.get('socket'))), startStream(stream));
    },
  };
}
