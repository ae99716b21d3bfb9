"""HTTP servers on loopback, in the test's own event loop."""

import asyncio
import base64
import hashlib
import socket
from urllib.parse import urlencode

import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from tests.support import until


class Site:
    """Serves one ASGI app at a time on a port of its own. `requests` keeps what came in."""

    def __init__(self):
        self._socket = self._bind(0)
        self.port = self._socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.requests = []
        self.gate = None
        """May answer a request in the app's place."""
        self._server = None

    async def start(self, app, tls=None):
        async def gated(scope, receive, send):
            if scope["type"] == "http":
                self.requests.append(request := Request(scope, receive))
                unread = [{"type": "http.request", "body": await request.body()}]
                if self.gate and (response := await self.gate(request)):
                    return await response(scope, receive, send)

                async def replay():
                    return unread.pop() if unread else await receive()

                return await app(scope, replay, send)
            return await app(scope, receive, send)

        self._server = uvicorn.Server(uvicorn.Config(gated, log_config=None, log_level="critical", ws="none"))
        self._server.config.load()
        self._server.config.ssl = tls
        self._server.lifespan = self._server.config.lifespan_class(self._server.config)
        await self._server.startup([self._socket])

    async def crash(self):
        """Drop every connection, and refuse new ones until the next start."""
        if server := self._server:
            self._server = None
            server.servers[0].close()
            for connection in list(server.server_state.connections):
                connection.transport.abort()
            await until(lambda: not server.server_state.connections)
            self._socket = self._bind(self.port)
            for task in server.server_state.tasks:
                task.cancel()
            await asyncio.gather(*server.server_state.tasks, return_exceptions=True)
            await server.lifespan.shutdown()

    async def close(self):
        await self.crash()
        self._socket.close()

    @staticmethod
    def _bind(port):
        holder = socket.socket()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", port))
        return holder


class Provider:
    """A gate that is an OAuth provider, and lets only its own tokens through to the app."""

    def __init__(self, url, registers=True):
        self.url, self.registers = url, registers
        self.valid, self.grants, self.revoked = set(), [], []
        self.quirk = None
        """One way in which it is like a large provider."""
        self._asked = {}

    async def __call__(self, request):
        match request.url.path:
            case "/.well-known/oauth-protected-resource/mcp":
                resource = "api://crm" if self.quirk == "names another resource" else f"{self.url}/mcp"
                return JSONResponse({"resource": resource, "authorization_servers": [self.url]})
            case "/.well-known/oauth-authorization-server":
                steps = {"authorization": "authorize", "token": "token", "revocation": "revoke"}
                steps |= {"registration": "register"} if self.registers else {}
                abilities = {} if self.quirk == "lists no pkce" else {"code_challenge_methods_supported": ["S256"]}
                issuer = "https://login.example" if self.quirk == "has another issuer" else self.url
                endpoints = {f"{name}_endpoint": f"{self.url}/{path}" for name, path in steps.items()}
                return JSONResponse({"issuer": issuer, **endpoints, **abilities})
            case "/register":
                return JSONResponse(await request.json() | {"client_id": "registered"}, 201)
            case "/authorize":
                return self._authorize(dict(request.query_params))
            case "/token":
                return self._grant(dict(await request.form()))
            case "/revoke":
                self.revoked.append((await request.form())["token"])
                return Response()
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.valid:
            return Response(status_code=401, headers={"WWW-Authenticate": "Bearer"})
        return None

    def _authorize(self, asked):
        self._asked = asked
        answer = {"code": "c", "state": asked["state"]}
        if self.quirk == "refuses resource" and "resource" in asked:
            answer |= {"error": "invalid_request", "error_description": "The 'resource' parameter is not supported."}
        if self.quirk == "has another issuer":
            answer["iss"] = "https://login.example"
        return RedirectResponse(f"{asked['redirect_uri']}?{urlencode(answer)}")

    def _grant(self, form):
        if self.quirk == "refuses resource" and "resource" in form:
            return JSONResponse({"error": "invalid_target"}, 400)
        if form["grant_type"] == "authorization_code":
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            assert base64.urlsafe_b64encode(digest).decode().rstrip("=") == self._asked["code_challenge"]
        self.grants.append(form)
        token = f"made-up-access-{len(self.grants)}"
        self.valid = set() if self.quirk == "needs audience" and "audience" not in self._asked | form else {token}
        scope = {"scope": self._asked["scope"]} if "scope" in self._asked else {}
        return JSONResponse(
            {"access_token": token, "token_type": "Bearer", "refresh_token": "made-up-refresh", **scope}
        )
