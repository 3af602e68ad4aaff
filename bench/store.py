"""A parameter store on loopback that answers slowly: as much of AWS Systems Manager as aws_ssm_parameter needs."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Document = dict[str, Any]


class Store(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.values: dict[str, str] = {}
        self.lock = threading.Lock()
        self.reset(0)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def settings(self) -> dict[str, str]:
        return {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.server_port}", "AWS_EC2_METADATA_DISABLED": "true"}

    def reset(self, delay: float) -> None:
        """Starts counting anew, and has each call take this many seconds."""
        self.delay, self.open, self.most_open = delay, 0, 0
        self.read: set[str] = set()

    def answer(self, call: str, request: Document) -> Document:
        with self.lock:
            self.open += 1
            self.most_open = max(self.most_open, self.open)
        time.sleep(self.delay)
        with self.lock:
            self.open -= 1
        match call:
            case "PutParameter":
                self.values[request["Name"]] = request["Value"]
                return {"Version": 1}
            case "GetParameter":
                self.read.add(request["Name"])
                return {"Parameter": self.parameter(request["Name"])}
            case "DescribeParameters":
                return {"Parameters": [self.parameter(request["ParameterFilters"][0]["Values"][0])]}
            case _:
                return {"TagList": []}

    def parameter(self, name: str) -> Document:
        fixed = {"Type": "String", "Version": 1, "DataType": "text", "Tier": "Standard"}
        arn = f"arn:aws:ssm:eu-west-1:123456789012:parameter{name}"
        return {"Name": name, "Value": self.values[name], "ARN": arn, **fixed}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Store

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps(self.server.answer(self.headers["X-Amz-Target"].split(".")[1], request)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/x-amz-json-1.1")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass
