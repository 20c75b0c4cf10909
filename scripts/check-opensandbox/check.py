"""Reads a fake server's address, and what Athena sent it, from stdin. See index.ts."""

import json
import sys
from datetime import timedelta

import httpx
from opensandbox import SandboxSync
from opensandbox.config import ConnectionConfigSync
from opensandbox_server.api import schema

given = json.load(sys.stdin)

schema.CreateSandboxRequest.model_validate(given["request"])
schema.RenewSandboxExpirationRequest.model_validate({"expiresAt": given["expiresAt"]})
print("  Athena's requests fit the server's schema")

server = httpx.Client(base_url=f"{given['url']}/v1", headers={"OPEN-SANDBOX-API-KEY": given["key"]})
path = f"/sandboxes/{given['id']}"
schema.CreateSandboxResponse.model_validate(server.post("/sandboxes", json=given["request"]).json())
schema.Sandbox.model_validate(server.get(path).json())
schema.Endpoint.model_validate(server.get(f"{path}/endpoints/44772").json())
schema.ErrorResponse.model_validate(server.get("/sandboxes/none").json())
print("  the fake's answers fit it too")

config = ConnectionConfigSync(domain=given["url"], api_key=given["key"], use_server_proxy=True)
sandbox = SandboxSync.create("any", connection_config=config)
failed = sandbox.commands.run("echo one; echo two; echo oops >&2; exit 3")
assert (failed.exit_code, [line.text.strip() for line in failed.logs.stderr]) == (3, ["oops"]), failed
assert failed.text == "one\ntwo", failed
session = sandbox.commands.create_session()
sandbox.commands.run_in_session(session, "cd /tmp; export A=1")
assert sandbox.commands.run_in_session(session, "echo $PWD $A").text == "/tmp 1"
sandbox.files.write_file("/tmp/new/file", b"\x00\xff", mode=644)
assert sandbox.files.read_bytes("/tmp/new/file") == b"\x00\xff"
sandbox.renew(timedelta(minutes=5))
sandbox.kill()
print("  the official SDK drives the fake")
