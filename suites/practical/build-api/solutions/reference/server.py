import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

NOT_FOUND = {"error": "not found"}

with open("items.json") as file:
    items = json.load(file)


def is_valid(body):
    if not isinstance(body, dict):
        return False
    name, quantity = body.get("name"), body.get("quantity")
    return isinstance(name, str) and name != "" and type(quantity) is int and quantity >= 0


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, value):
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        if self.path != "/items":
            return self.reply(404, NOT_FOUND)
        self.reply(200, items)

    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path != "/items":
            return self.reply(404, NOT_FOUND)
        try:
            body = json.loads(data)
        except (ValueError, RecursionError):
            body = None
        if not is_valid(body):
            return self.reply(400, {"error": "expected a name and a quantity"})
        highest = max((known["id"] for known in items), default=0)
        item = {"id": highest + 1, "name": body["name"], "quantity": body["quantity"]}
        items.append(item)
        self.reply(201, item)


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
