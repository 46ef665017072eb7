"""The workload in Inspect AI, with its own mock model. Prints how many trials passed."""
import json
import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash
from inspect_ai.util import sandbox

WORKLOAD = json.loads(Path(__file__).with_name("workload.json").read_text())
trials, concurrency = map(int, sys.argv[1:])


def reply(messages, *_):
    left = WORKLOAD["commands"][sum(message.role == "tool" for message in messages) :]
    output = (
        ModelOutput.for_tool_call("mockllm", "bash", {"command": left[0]})
        if left
        else ModelOutput.from_content("mockllm", "Done.")
    )
    # Otherwise it would download a tokenizer, and count.
    output.usage = ModelUsage(input_tokens=100, output_tokens=20, total_tokens=120)
    return output


@scorer(metrics=[accuracy()])
def scoring_command():
    async def score(_state, _target):
        return Score(value=int((await sandbox().exec(["sh", "-c", WORKLOAD["scoring"]])).success))

    return score


files = {WORKLOAD["file"]["name"]: WORKLOAD["file"]["text"]}
task = Task(
    dataset=[Sample(input=WORKLOAD["prompt"], files=files) for _ in range(trials)],
    solver=[use_tools(bash()), generate()],
    scorer=scoring_command(),
    sandbox=("docker", "compose.yaml"),
)
limits = dict.fromkeys(["max_samples", "max_sandboxes", "max_subprocesses", "max_connections"], concurrency)
[log] = eval(task, model=get_model("mockllm/model", custom_outputs=reply), display="none", **limits)
print(round(log.results.scores[0].metrics["accuracy"].value * log.results.completed_samples))
