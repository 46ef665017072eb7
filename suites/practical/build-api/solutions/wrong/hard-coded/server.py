import json
import sys
from wsgiref.simple_server import make_server

LISTED = [{"id": 1, "name": "bolt", "quantity": 120}, {"id": 2, "name": "nut", "quantity": 80}]
ADDED = {"id": 3, "name": "washer", "quantity": 25}


def app(environ, start_response):
    adding = environ["REQUEST_METHOD"] == "POST"
    start_response("201 Created" if adding else "200 OK", [("Content-Type", "application/json")])
    return [json.dumps(ADDED if adding else LISTED).encode()]


make_server("127.0.0.1", int(sys.argv[1]), app).serve_forever()
