import { randomBytes } from 'node:crypto';
import { onTestFailed, onTestFinished } from 'vitest';
import { defaultImage, runProgram } from '../services/engine.ts';
import { freePort, StartedProcess, until } from '../services/process.ts';
import { CHART, helm, helmWithValues } from './helm.ts';

const SELECTOR = 'app.kubernetes.io/name=evalfarm';

/** The chart, installed in a namespace of its own, which is removed when the test ends. Pods go by such names as `worker-0`. */
export class Release {
  namespace = `evalfarm-test-${randomBytes(4).toString('hex')}`;
  forwarder;

  /** Returns once every pod is ready. */
  static async install(values) {
    const { KUBECONFIG, CHART_VALUES } = process.env;
    if (!KUBECONFIG || !CHART_VALUES) throw new Error('Run this test with scripts/test-cluster.');
    const release = new Release();
    release.port = await freePort();
    await release.kubectl('create', 'namespace', release.namespace);
    onTestFinished(() => release.remove(), 600_000);
    onTestFailed(() => console.error(release.lastState));
    await release.kubectl('label', 'namespace', release.namespace, 'pod-security.kubernetes.io/enforce=privileged');
    await release.upgrade(values);
    await Promise.all(Array.from({ length: values.worker.replicas }, (_, n) => release.loadImage(`worker-${n}`)));
    const readyPods = async () => Object.values(await release.pods()).filter(({ isReady }) => isReady);
    await until(async () => (await readyPods()).length === values.worker.replicas + 2, 'every pod');
    return release;
  }

  async kubectl(...args) {
    return (await runProgram('kubectl', ['--namespace', this.namespace, ...args], { maxBuffer: 2 ** 26 })).stdout;
  }

  /** Does not wait for the pods. */
  upgrade(values) {
    const flags = ['--install', '--namespace', this.namespace, '--values', process.env.CHART_VALUES];
    return helmWithValues(['upgrade', 'evalfarm', CHART, ...flags], values);
  }

  uninstall() {
    return helm('uninstall', 'evalfarm', '--namespace', this.namespace);
  }

  async pods() {
    const { items } = JSON.parse(await this.kubectl('get', 'pods', '--selector', SELECTOR, '--output', 'json'));
    const entries = items.map(({ metadata, status }) => {
      const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
      const isDeleted = Boolean(metadata.deletionTimestamp);
      const pod = {
        uid: metadata.uid,
        isDeleted,
        isReady: !isDeleted && status.conditions?.find(({ type }) => type === 'Ready')?.status === 'True',
        hasEngine: containers.some(({ name, started }) => name === 'engine' && started),
        restarts: Object.fromEntries(containers.map(({ name, restartCount }) => [name, restartCount])),
      };
      return [metadata.name.replace('evalfarm-', ''), pod];
    });
    return Object.fromEntries(entries);
  }

  deletePod(pod, ...flags) {
    return this.kubectl('delete', 'pod', `evalfarm-${pod}`, '--wait=false', ...flags);
  }

  exec(pod, container, script) {
    return this.kubectl('exec', `evalfarm-${pod}`, '--container', container, '--', 'sh', '-c', script);
  }

  async secret(name, key) {
    return atob(await this.kubectl('get', 'secret', `evalfarm-${name}`, '--output', `jsonpath={.data.${key}}`));
  }

  logs() {
    return this.kubectl('logs', '--selector', SELECTOR, '--all-containers', '--prefix', '--tail=-1', '--ignore-errors');
  }

  /** Gives the scheduler's URL. A forwarded port goes with the scheduler's pod, so call this again after that. */
  async connect() {
    const url = `http://127.0.0.1:${this.port}`;
    await until(async () => {
      const args = ['--namespace', this.namespace, 'port-forward', 'service/evalfarm-scheduler', `${this.port}:http`];
      if (!this.forwarder?.isRunning) this.forwarder = new StartedProcess('kubectl', args);
      return (await fetch(`${url}/livez`, { signal: AbortSignal.timeout(10_000) }).catch(() => {}))?.ok;
    }, 'the scheduler');
    return url;
  }

  /** Copies this machine's default image, so that the cluster needs no internet to build it. */
  async loadImage(worker) {
    await until(async () => (await this.pods())[worker]?.hasEngine, `the engine of ${worker}`);
    const script = 'docker save "$1" | kubectl exec -i --namespace "$2" "$3" --container engine -- docker load';
    await runProgram('sh', ['-c', script, 'sh', defaultImage(), this.namespace, `evalfarm-${worker}`]);
    // The worker has failed without it so far, and Kubernetes waits ever longer to restart it.
    await this.deletePod(worker);
  }

  async remove() {
    const state = [this.kubectl('get', 'pods,pvc'), this.kubectl('events', '--types=Warning'), this.logs()];
    this.lastState = (await Promise.all(state.map((text) => text.catch(String)))).join('\n');
    await this.forwarder?.kill();
    // After a failure, workers may hold trials that never end, so their pods get a short grace period.
    await this.kubectl('delete', 'statefulsets', '--all', '--cascade=orphan');
    await this.kubectl('delete', 'pods', '--all', '--grace-period=5');
    await this.kubectl('delete', 'namespace', this.namespace);
  }
}
