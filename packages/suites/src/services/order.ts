import {
  MAIN,
  MAX_NETWORKS,
  MAX_SERVICES,
  type MemberSpec,
  type ServiceSpec,
  UserError,
  unknownName,
} from '@evalfarm/shared';

/** Puts each service after those that it depends on. Throws for services that could not all be started. */
export function inStartOrder(main: MemberSpec, services: ServiceSpec[], place: string): ServiceSpec[] {
  const networks = new Set(services.flatMap((service) => Object.keys(service.networks)));
  if (services.length > MAX_SERVICES || networks.size > MAX_NETWORKS)
    throw new UserError(`${place}: a test may have at most ${MAX_SERVICES} services, on ${MAX_NETWORKS} networks.`);
  const byName = new Map<string, MemberSpec>([[MAIN, main], ...services.map((one) => [one.name, one] as const)]);
  const ordered = new Set<string>();
  const visit = (name: string, waiting: string[]): void => {
    if (ordered.has(name)) return;
    const chain = [...waiting, name];
    if (waiting.includes(name)) throw new UserError(`${place}: services wait for each other: ${chain.join(' → ')}`);
    const member = byName.get(name);
    if (!member)
      throw new UserError(
        `${place}: services.${waiting.at(-1)}: ${unknownName('service', name, byName.keys()).message}`,
      );
    if (member.dependsOn[MAIN] === 'completed')
      throw new UserError(`${place}: services.${name}: waits for ${MAIN} to end, which it does only with the trial.`);
    for (const other of Object.keys(member.dependsOn)) visit(other, chain);
    ordered.add(name);
  };
  for (const name of byName.keys()) visit(name, []);
  return [...ordered].flatMap((name) => services.filter((service) => service.name === name));
}
