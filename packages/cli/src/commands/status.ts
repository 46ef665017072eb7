import { EXIT } from '../exit-codes.ts';
import type { CommonOptions, ServerOptions } from '../options.ts';
import { openResults } from '../places.ts';
import { renderStatus } from '../view/status.ts';
import { printResult } from '../view/text.ts';

export default async function status(id: string | undefined, options: CommonOptions & ServerOptions): Promise<number> {
  using place = openResults(options);
  printResult(options, await place.results.status(id), renderStatus);
  return EXIT.ok;
}
