import json
import os
from collections import Counter
from subprocess import PIPE, Popen
from uuid import uuid4

launch = json.loads(os.environ["EVALFARM_MCP_SERVERS"])["bakery"]
server = Popen([launch["command"], *launch["args"]], stdin=PIPE, stdout=PIPE, text=True)


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)


def request(method, **params):
    send(id=str(uuid4()), method=method, params=params)
    return json.loads(server.stdout.readline())["result"]


def call(name, **arguments):
    return json.loads(request("tools/call", name=name, arguments=arguments)["content"][0]["text"])


request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "trace", "version": "1"})
send(method="notifications/initialized")

lots = [row["lot"] for row in call("list_deliveries")["deliveries"] if row["supplier_code"] == "TH-2291"]
batches = set()
pending = list(lots)
while pending:
    found = {row["batch"] for row in call("where_used", id=pending.pop())["batches"]} - batches
    batches |= found
    pending += found

pages = [call("list_shipments")]
while pages[-1]["next_cursor"]:
    pages.append(call("list_shipments", cursor=pages[-1]["next_cursor"]))
shops = Counter()
for page in pages:
    for row in page["shipments"]:
        if row["batch"] in batches and row["status"] == "delivered":
            shops[row["shop"]] += row["units"]

with open("recall.json", "w") as file:
    json.dump({"lots": lots, "batches": sorted(batches), "shops": shops}, file)
