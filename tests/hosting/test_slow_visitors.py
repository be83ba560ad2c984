import socket
from contextlib import ExitStack

import httpx

from tests.support.site import ok

STALLED = 12


def test_pages_are_served_while_uploads_crawl(site):
    api = site.api("crawler")
    with ExitStack() as connections:
        for number in range(STALLED):
            upload = ok(api.post("uploads/", json={"name": f"{number}.csv", "size": 1000}))
            head = [
                f"PUT /api/v1/uploads/{upload['id']}/chunk/?offset=0&sha256={'0' * 64} HTTP/1.1",
                "Host: localhost",
                f"Authorization: {api.headers['Authorization']}",
                "Content-Type: application/octet-stream",
                "Content-Length: 1000",
            ]
            line = connections.enter_context(socket.create_connection(("127.0.0.1", site.port)))
            line.sendall("\r\n".join([*head, "", "the first bytes"]).encode())
        assert all(httpx.get(site.url, timeout=30).is_success for _ in range(4))
