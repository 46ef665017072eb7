"""A bakery's production records, as an MCP server: one JSON-RPC message a line on stdin and stdout."""
import json
import sys
from pathlib import Path

RECORDS = json.loads(Path(__file__).with_name("records.json").read_text())
PAGE_SIZE = 8
TOOLS = {}


class ToolError(Exception):
    """Goes back as a tool's result, so that the model can read it and try again."""


class RpcError(Exception):
    """Its arguments are a JSON-RPC error's code and message."""


def tool(required=(), **parameters):
    """Registers a function whose parameters are all strings. The keywords describe them."""
    def register(function):
        schema = {
            "type": "object",
            "properties": {name: {"type": "string", "description": text} for name, text in parameters.items()},
            "required": list(required),
            "additionalProperties": False,
        }
        TOOLS[function.__name__] = function, schema
        return function
    return register


@tool()
def list_deliveries():
    """Lists every delivery of an ingredient, with our lot id and the supplier's own code."""
    return {"deliveries": RECORDS["deliveries"]}


@tool(required=["id"], id="The id of a lot or of a batch")
def where_used(id):
    """Lists the batches that a lot or a batch went into directly. A batch can go into further batches."""
    if id not in [row["lot"] for row in RECORDS["deliveries"]] + [row["batch"] for row in RECORDS["batches"]]:
        raise ToolError(f"There is no lot or batch with the id {id!r}.")
    return {"batches": [row for row in RECORDS["batches"] if id in row["inputs"]]}


@tool(cursor="The next_cursor of the previous page. Leave it out for the first page")
def list_shipments(cursor=""):
    """Lists one page of the shipments to shops. A shipment's status is "delivered" or "cancelled"."""
    starts = range(0, len(RECORDS["shipments"]), PAGE_SIZE)
    cursors = [f"after-{start}" if start else "" for start in starts] + [None]
    if cursor not in cursors:
        raise ToolError(f"There is no page with the cursor {cursor!r}.")
    page = cursors.index(cursor)
    return {"shipments": RECORDS["shipments"][starts[page]:][:PAGE_SIZE], "next_cursor": cursors[page + 1]}


def call_tool(params):
    name = params.get("name")
    if not isinstance(name, str) or name not in TOOLS:
        raise RpcError(-32602, f"Unknown tool: {name}")
    function, schema = TOOLS[name]
    given = params.get("arguments") or {}
    if not isinstance(given, dict):
        raise RpcError(-32602, "The arguments must be an object")
    # Some models send null for an argument that they mean to leave out.
    given = {key: value for key, value in given.items() if value is not None}
    try:
        known = all(key in schema["properties"] and isinstance(value, str) for key, value in given.items())
        if not known or not given.keys() >= set(schema["required"]):
            raise ToolError(f"The arguments must fit this schema: {json.dumps(schema)}")
        text, failed = json.dumps(function(**given)), False
    except ToolError as error:
        text, failed = str(error), True
    return {"content": [{"type": "text", "text": text}], "isError": failed}


METHODS = {
    "initialize": lambda params: {
        "protocolVersion": params.get("protocolVersion", "2025-06-18"),
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "bakery", "version": "1.0.0"},
    },
    "ping": lambda params: {},
    "tools/list": lambda params: {
        "tools": [
            {"name": name, "description": function.__doc__, "inputSchema": schema}
            for name, (function, schema) in TOOLS.items()
        ]
    },
    "tools/call": call_tool,
}


def answer(line):
    """The reply to a line, or None if it is a notification or itself a reply."""
    id = None
    try:
        try:
            message = json.loads(line)
        except ValueError:
            raise RpcError(-32700, "Parse error") from None
        if not isinstance(message, dict):
            raise RpcError(-32600, "Invalid request")
        if "id" not in message or "method" not in message:
            return None
        id, method, params = message["id"], str(message["method"]), message.get("params") or {}
        if method not in METHODS:
            raise RpcError(-32601, f"Method not found: {method}")
        if not isinstance(params, dict):
            raise RpcError(-32602, "The params must be an object")
        return {"jsonrpc": "2.0", "id": id, "result": METHODS[method](params)}
    except RpcError as error:
        return {"jsonrpc": "2.0", "id": id, "error": dict(zip(("code", "message"), error.args))}


for line in sys.stdin:
    if line.strip() and (reply := answer(line)):
        print(json.dumps(reply), flush=True)
