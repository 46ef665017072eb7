// A separate verifier: a container with an image and limits of its own, which gets only the step's artifacts.
import type { StepSpec, TestSpec, VerifierSpec } from '@evalfarm/shared';
import { placeArtifacts, unpackedBytes } from '../artifacts/place.ts';
import type { Image } from '../sandbox/container.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Spool } from '../snapshots/spool.ts';
import { entrypointActions, runActions } from './actions.ts';
import type { Attempt } from './attempt.ts';
import { type Environment, startGradingEnvironment, testImage } from './environment.ts';

/** The test as if the verifier's container were its own. */
function asVerifier(test: TestSpec, step: StepSpec): TestSpec {
  const { image, workdir, env } = step.verifier as VerifierSpec;
  const { gradingUser = test.gradingUser, gradingHosts = test.network.grading } = step;
  return {
    ...test,
    image,
    workdir,
    env,
    user: null,
    gradingUser,
    network: { agent: [], grading: gradingHosts },
    steps: [],
  };
}

export function verifierImages({ test, images, blobs }: Pick<Attempt, 'test' | 'images' | 'blobs'>): Promise<Image[]> {
  const steps = test.steps.filter(({ verifier }) => verifier);
  return Promise.all(steps.map((step) => testImage({ test: asVerifier(test, step), images, blobs })));
}

export async function startVerifier(attempt: Attempt, step: StepSpec, collected: Spool): Promise<Environment> {
  const { cpus, diskBytes, ...rest } = { ...attempt.limits, ...step.verifier?.limits };
  const limits = {
    ...rest,
    cpus: Math.min(cpus, attempt.engine.info.cpus),
    // The artifacts come on top, so that none is cut.
    diskBytes: diskBytes + (await unpackedBytes(collected)),
  };
  return startGradingEnvironment({ ...attempt, test: asVerifier(attempt.test, step), limits });
}

export async function prepareVerifier(
  { blobs }: Attempt,
  step: StepSpec,
  collected: Spool,
  sandbox: Sandbox,
): Promise<void> {
  const { prepare } = step.verifier as VerifierSpec;
  await runActions([...entrypointActions(sandbox.spec.image), ...prepare], sandbox, blobs);
  await placeArtifacts(step.artifacts ?? [], collected, sandbox);
}
