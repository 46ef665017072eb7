"""The workload's agent for Harbor. It runs the commands, and is spared even the mock model."""
import json
from pathlib import Path

from harbor.agents.nop import NopAgent

WORKLOAD = json.loads(Path(__file__).with_name("workload.json").read_text())


class Scripted(NopAgent):
    async def run(self, instruction, environment, context):
        name = WORKLOAD["file"]["name"]
        await environment.upload_file(name, f"/workspace/{name}")
        for command in WORKLOAD["commands"]:
            await environment.exec(command)
