// What is done to the folders that every Harbor task has.
import type { Action } from '@evalfarm/shared';

/** Harbor mounts these from the host into the agent's container, and names both ends in variables. */
export const LOG_FOLDERS = { VERIFIER_LOGS: '/logs/verifier', AGENT_LOGS: '/logs/agent', ARTIFACTS: '/logs/artifacts' };

const asRoot = (run: string): Action => ({ user: 'root', run });
const LOGS = '/logs/agent /logs/verifier /logs/artifacts';

export const MAKE_LOGS = asRoot(`mkdir -p ${LOGS} && chmod 777 ${LOGS}`);
/** Removes any reward files that the agent planted, and those of an earlier step. */
export const RESET_REWARDS = asRoot('rm -rf /logs/verifier && mkdir -p -m 777 /logs/verifier');
/** The same script, for a folder that must stay. */
export const EMPTY_REWARDS = 'find /logs/verifier -mindepth 1 -delete && chmod 777 /logs/verifier';
/** Keeps an unprivileged agent's code from editing the verifier that runs it. */
export const LOCK_TESTS = asRoot('chown -hR 0:0 /tests');
export const HIDE_TESTS = asRoot(`rm -rf /tests /solution && ${RESET_REWARDS.run}`);
export const HIDE_SOLUTION = asRoot('rm -rf /solution');
/** For an image that holds its own tests. It fails if there are none, and takes CRLF out of their scripts. */
export const ENABLE_TESTS =
  asRoot(`[ -f /tests/test.sh ] || { echo "the verifier's image has no /tests/test.sh"; exit 1; }
chmod +x /tests/test.sh || exit
cr=$(printf '\\r'); read -r first </tests/test.sh
case $first in *"$cr") find /tests -type f -name '*.sh' -exec sed -i "s/$cr\\$//" {} + ;; esac`);
/** Other artifacts in that folder stay. */
export const REMOVE_REWARDS = asRoot('rm -rf /logs/verifier/reward.txt /logs/verifier/reward.json');
