import { packFiles } from '@evalfarm/shared';
import { CA_FILE, CA_VARIABLES } from '../network/certificates.ts';
import type { NetworkProxy } from '../network/proxy.ts';
import { proxyVariables, startProxy } from '../network/start-proxy.ts';
import type { Placement } from '../sandbox/placement.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

/** The engine cannot copy a file to /dev/shm, where other containers have it. */
const SERVICE_CA_FILE = '/.evalfarm-ca.pem';

/** The services' way out. They have no relay, so that of a container on their networks serves it. */
export class ServicesProxy {
  private constructor(
    readonly proxy: NetworkProxy,
    private readonly sandbox: Sandbox,
    /** An archive with the worker's CA certificates, if it has any of its own. */
    readonly certificates: Buffer | undefined,
  ) {}

  /** `hosts` must not be empty. */
  static async start(sandbox: Sandbox, hosts: string[]): Promise<ServicesProxy> {
    const proxy = (await startProxy(sandbox, hosts, '0.0.0.0')) as NetworkProxy;
    if (!sandbox.env.SSL_CERT_FILE) return new ServicesProxy(proxy, sandbox, undefined);
    const bytes = Buffer.from(await sandbox.read(CA_FILE));
    return new ServicesProxy(proxy, sandbox, await packFiles(new Map([[SERVICE_CA_FILE.slice(1), { bytes }]])));
  }

  /** The variables that point a service at it. There are none for one that is only on offline networks. */
  variablesFor(service: Placement, hasCertificates: boolean): Record<string, string> {
    const shared = this.sandbox.spec.placement?.networks.find(({ name }) =>
      service.networks.some((network) => network.name === name),
    );
    if (!shared) return {};
    const [port] = this.sandbox.listeningPorts;
    return {
      ...proxyVariables(`http://${shared.address}:${port}`, [], service),
      ...Object.fromEntries(hasCertificates ? CA_VARIABLES.map((name) => [name, SERVICE_CA_FILE]) : []),
    };
  }
}
