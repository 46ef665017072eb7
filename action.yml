name: evalfarm
description: Runs evals on a pull request, fails on a regression, and reports in the job summary and one comment.

inputs:
  suites:
    description: Names or paths, with spaces or lines between them.
    required: true
  models:
    description: As provider/name, with spaces or lines between them. Give their keys in "env".
  agents:
    description: The built-in agent, unless others are named.
  tags:
    description: Only the tests with one of these tags. Empty for all. If it is "smoke" and no test has that, all run.
    default: smoke
  repeats:
    description: Trials for each test and target. With a baseline, it takes 5 to fail on one broken test.
    default: "3"
  baseline:
    description: An exported file. The step fails if a target has dropped beyond noise since.
  min-score:
    description: The step fails if a target scores less.
  budget:
    description: In USD.
  name:
    description: Tells the comments of several uses on one pull request apart.
    default: evals
  github-token:
    description: For the comment. Empty for none.
    default: ${{ github.token }}

outputs:
  run:
    description: The id of the run.
    value: ${{ steps.evals.outputs.run }}

runs:
  using: composite
  steps:
    - name: Set up evalfarm
      shell: bash
      # A runner's user may use sudo, and has no terminal to be asked in.
      run: |
        command -v redis-server >/dev/null || { sudo apt-get update -qq && sudo apt-get install -y -qq redis-server; }
        "$GITHUB_ACTION_PATH/scripts/setup"
    - name: Run the evals
      id: evals
      shell: bash
      env:
        INPUT_SUITES: ${{ inputs.suites }}
        INPUT_MODELS: ${{ inputs.models }}
        INPUT_AGENTS: ${{ inputs.agents }}
        INPUT_TAGS: ${{ inputs.tags }}
        INPUT_REPEATS: ${{ inputs.repeats }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_MIN_SCORE: ${{ inputs.min-score }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
      run: node "$GITHUB_ACTION_PATH/packages/cli/dist/action.js"
