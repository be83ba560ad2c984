"""Sending files through the chunk endpoint with the `api` fixture."""

import hashlib


def put_chunk(client, upload, offset, chunk, sha256=None):
    query = f"offset={offset}&sha256={sha256 or hashlib.sha256(chunk).hexdigest()}"
    return client.put(
        f"/api/v1/uploads/{upload['id']}/chunk/?{query}", chunk, content_type="application/octet-stream"
    )


def send(client, name, content, chunk_size=8 << 20):
    """Upload `content` under `name`, and give the upload as the API last described it."""
    upload = client.post("/api/v1/uploads/", {"name": name, "size": len(content)}).json()
    for offset in range(0, len(content), chunk_size):
        upload = put_chunk(client, upload, offset, content[offset : offset + chunk_size]).json()
    return upload
