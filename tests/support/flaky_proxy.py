"""A proxy on loopback, before a real site, that fails chosen requests as networks and gateways do."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

PASSED_ON = ("Authorization", "Content-Type", "Idempotency-Key")


class FlakyProxy(ThreadingHTTPServer):
    """`faults[method]` lists what happens to the next requests of that method. `seen` has them all.

    A fault is "lose the answer", "cut the answer", "flip a bit", a status to answer with, or None.
    """

    def __init__(self, site_url):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.site = httpx.Client(base_url=site_url, timeout=120)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.faults, self.seen = {}, []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.site.close()

    def paths(self, method):
        return [path for seen_method, path in self.seen if seen_method == method]


class _Relay(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path))
        fault = (self.server.faults.get(self.command) or [None]).pop(0)
        if isinstance(fault, int):
            return self.send_error(fault)
        if fault == "flip a bit":
            body = bytes([body[0] ^ 1]) + body[1:]
        headers = {name: self.headers[name] for name in PASSED_ON if name in self.headers}
        answer = self.server.site.request(self.command, self.path, content=body, headers=headers)
        if fault != "lose the answer":
            self.send_response(answer.status_code)
            self.send_header("Content-Length", len(answer.content))
            self.end_headers()
            self.wfile.write(answer.content[: 100 if fault == "cut the answer" else None])
        return None

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def log_message(self, *_):
        pass
