"""A WSGI app. It saves its changes, and answers errors in plain text without reading the body."""
import json
import sys
from pathlib import Path
from wsgiref.simple_server import make_server

STORE = Path(__file__).with_name("items.json")
by_id = {item["id"]: item for item in json.loads(STORE.read_text())}


def route(environ):
    if environ["PATH_INFO"].rstrip("/") != "/items":
        return "404 Not Found", None
    if environ["REQUEST_METHOD"] == "GET":
        return "200 OK", list(by_id.values())
    try:
        body = json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))
    except (ValueError, RecursionError):
        return "400 Bad Request", None
    match body:
        case {"name": str(name), "quantity": int(quantity)} if name and quantity >= 0 and type(quantity) is not bool:
            key = max(by_id or [0]) + 1
            by_id[key] = {"quantity": quantity, "name": name, "id": key}
            STORE.write_text(json.dumps(list(by_id.values())))
            return "201 Created", by_id[key]
    return "400 Bad Request", None


def app(environ, start_response):
    status, value = route(environ)
    start_response(status, [("Content-Type", "text/plain" if value is None else "application/json")])
    return [(status if value is None else json.dumps(value, indent=2)).encode()]


make_server("127.0.0.1", int(sys.argv[1]), app).serve_forever()
