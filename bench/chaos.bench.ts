// 1,000 trials on three workers, while every part of the fleet is broken in turn. Takes a seed.
import { runChaos } from '../tests/rig/chaos.ts';
import { OwnEngine } from '../tests/rig/engine.ts';

const engine = await OwnEngine.create();
try {
  const report = await runChaos({ seed: Number(process.argv[2] ?? 1), repeats: 50, engine, say: console.error });
  console.log(report);
  process.exitCode = report.problems.length > 0 ? 1 : 0;
} finally {
  await engine.remove();
}
