// A separate verifier: a container with an image and limits of its own, which gets only the step's artifacts.
import type { StepSpec, TestSpec, VerifierSpec } from '@evalfarm/shared';
import { placeArtifacts, unpackedBytes } from '../artifacts/place.ts';
import type { Image } from '../sandbox/container.ts';
import type { Spool } from '../snapshots/spool.ts';
import { entrypointActions, runActions } from './actions.ts';
import type { Attempt } from './attempt.ts';
import { type Environment, startVerifierEnvironment } from './environment.ts';
import { imagesOfServices, testImage } from './test-images.ts';

/** The test as if the verifier's container were its own. */
function asVerifier(test: TestSpec, step: StepSpec): TestSpec {
  const { image, workdir, env, services } = step.verifier as VerifierSpec;
  const { gradingUser = test.gradingUser, gradingHosts = test.network.grading } = step;
  return {
    ...test,
    image,
    workdir,
    env,
    services,
    user: null,
    gradingUser,
    network: { agent: [], grading: gradingHosts },
    steps: [],
  };
}

export async function verifierImages({
  test,
  images: { forVerifiers: images },
  blobs,
}: Pick<Attempt, 'test' | 'images' | 'blobs'>): Promise<Image[]> {
  const verifiers = test.steps.flatMap((step) => (step.verifier ? asVerifier(test, step) : []));
  const found = await Promise.all(
    verifiers.flatMap((one) => [
      testImage({ test: one, images, blobs }),
      imagesOfServices({ images, blobs }, one.services),
    ]),
  );
  return found.flat();
}

export async function startVerifier(attempt: Attempt, step: StepSpec, collected: Spool): Promise<Environment> {
  const limits = attempt.engine.withinCores({ ...attempt.limits, ...step.verifier?.limits });
  // The artifacts come on top, so that none is cut.
  limits.diskBytes += await unpackedBytes(collected);
  const images = attempt.images.forVerifiers;
  return startVerifierEnvironment({ ...attempt, test: asVerifier(attempt.test, step), limits, images });
}

export async function prepareVerifier(
  { blobs }: Attempt,
  step: StepSpec,
  collected: Spool,
  { sandbox, services }: Environment,
): Promise<void> {
  const { prepare } = step.verifier as VerifierSpec;
  await services?.start(sandbox);
  await runActions([...(services ? [] : entrypointActions(sandbox.spec.image)), ...prepare], sandbox, blobs);
  await placeArtifacts(step.artifacts ?? [], collected, sandbox);
}
