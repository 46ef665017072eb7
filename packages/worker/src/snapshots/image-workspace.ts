import { createLogger, newWorkerId, UserError } from '@evalfarm/shared';
import { Engine, isNotFound } from '../sandbox/engine.ts';
import { archiveOfFolder } from './recover.ts';

/**
 * What an image has in its workspace, as a gzipped tar. `workdir` is null for the image's own. Undefined if this machine
 * has no engine, or its engine lacks the image. Nothing in the image is run.
 */
export async function readImageWorkspace(imageId: string, workdir: string | null): Promise<Buffer | undefined> {
  let engine: Engine | undefined;
  try {
    engine = await Engine.connect(newWorkerId(), createLogger('silent'));
    const container = await engine.create({ Image: imageId, Entrypoint: ['never-started'], NetworkDisabled: true });
    const folder = workdir ?? ((await container.inspect()).Config.WorkingDir || '/');
    using archive = (await archiveOfFolder(container, folder)).archive;
    return await archive.bytes();
  } catch (error) {
    if (error instanceof UserError || isNotFound(error)) return undefined;
    throw error;
  } finally {
    await engine?.close();
  }
}
