import { Store } from '@evalfarm/scheduler';
import { Site } from '@evalfarm/scheduler/service';
import { createLogger } from '@evalfarm/shared';
import { parseEndpoint, serveHttp } from '@evalfarm/shared/http';
import { EXIT } from '../exit-codes.ts';
import { type CommonOptions, DEFAULT_STORE } from '../options.ts';
import { onStopSignals } from '../signals.ts';
import { printResult } from '../view/text.ts';

export default async function view(options: CommonOptions & { listen: string }): Promise<number> {
  const endpoint = parseEndpoint(options.listen, process.env.EVALFARM_TOKEN);
  // It may be opened before the first run. A store that was named and is not there is more likely a slip.
  using store = options.store === DEFAULT_STORE ? Store.create(options.store) : Store.open(options.store);
  await using site = new Site(store);
  using server = await serveHttp(endpoint, { log: createLogger('warn'), routes: site.routes });
  const signIn = endpoint.token ? ' Its password is EVALFARM_TOKEN, with any user name.' : '';
  printResult(options, { url: server.url }, ({ url }) => `The dashboard is at ${url} until Ctrl-C.${signIn}`);
  await new Promise((resolve) => onStopSignals(resolve));
  return EXIT.ok;
}
