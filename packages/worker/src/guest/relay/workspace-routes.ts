// The routes that put files into the container, and that take and restore snapshots.
import { existsSync } from 'node:fs';
import type { ServerHttp2Stream } from 'node:http2';
import type { Owner } from '../pipes.ts';
import { FolderWriter, removeNewlyResolvedLinks, setDates } from './files.ts';
import { Originals } from './originals.ts';
import type { Container } from './prepare.ts';
import type { RestoreOptions } from './protocol.ts';
import { jsonRoute, type Route, startStream } from './route.ts';
import { sendChanges } from './snapshot.ts';
import { WorkspaceWatcher } from './workspace.ts';

export function workspaceRoutes({ config, realFolders }: Container, owner: Owner): Record<string, Route> {
  const { workdir, maxPutBytes } = config;
  const watcher = new WorkspaceWatcher(config);
  /** The agent's links that lead nowhere, until the next files are put. */
  let danglingLinks: string[] = [];
  /** The files of the last archive that was restored, and the dates of those in the last undated one that was sent. */
  let restoredFiles: string[] = [];
  let dates: number[] = [];

  async function sendSnapshot(stream: ServerHttp2Stream, isOfSetUp: boolean): Promise<void> {
    const { changes, report } = await watcher.changes({ remembers: isOfSetUp });
    if (isOfSetUp)
      dates = changes.flatMap((change) => (change.type === 'file' ? Math.floor(change.facts.mtimeMs) : []));
    await sendChanges(workdir, changes, startStream(stream.resume(), report), { isUndated: isOfSetUp });
  }

  return {
    async '/put'(stream, query) {
      const given = query.get('folder') ?? workdir;
      const folder = new FolderWriter(realFolders.get(given) ?? given, owner);
      if (query.has('clear')) folder.clear();
      const dateMs = query.has('date') ? Number(query.get('date')) : undefined;
      const { links } = await folder.unpack(stream, { maxBytes: maxPutBytes, dateMs });
      removeNewlyResolvedLinks(danglingLinks, links);
      danglingLinks = [];
      if (query.has('remember')) await watcher.remember();
    },

    async '/image-files'(stream) {
      const { files, report } = await watcher.readImage();
      await sendChanges(workdir, files, startStream(stream.resume(), report), { isUndated: true });
    },

    '/setup-snapshot': (stream) => sendSnapshot(stream, true),

    '/setup-dates': jsonRoute(() => dates),

    '/snapshot': (stream) => sendSnapshot(stream, false),

    async '/restore'(stream, query) {
      const options: RestoreOptions = JSON.parse(query.get('options') as string);
      const originals = options.sendsOriginals ? new Originals(workdir) : undefined;
      const folder = new FolderWriter(workdir, owner, { isExact: true, beforeRemoving: originals?.add });
      if (options.clears) folder.clear();
      const { files, links } = await folder.unpack(stream, options);
      restoredFiles = files;
      danglingLinks = options.isAgents ? links.filter((link) => !existsSync(link)) : [];
      await originals?.send(startStream(stream));
    },

    '/restore-dates': jsonRoute((datesMs: number[]) => setDates(restoredFiles, datesMs)),
  };
}
