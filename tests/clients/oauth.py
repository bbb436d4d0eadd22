"""An OAuth chain in front of a server, through which a real client can sign in."""

import json
from urllib.parse import urlencode

from variation import Login, merged
from web import JSON, Object, Request, Response, as_json, redirect

TOKEN = "made-up-token"
RESOURCE = {"resource": "{site}/mcp", "authorization_servers": ["{issuer}"]}
ISSUER = {
    "issuer": "{issuer}",
    "authorization_endpoint": "{issuer}/authorize",
    "token_endpoint": "{issuer}/token",
    "registration_endpoint": "{issuer}/register",
    "response_types_supported": ["code"],
    "grant_types_supported": ["authorization_code", "refresh_token"],
    "code_challenge_methods_supported": ["S256"],
    "token_endpoint_auth_methods_supported": ["none"],
}


class OAuthChain:
    def __init__(self, site_host: str, issuer_host: str, login: Login) -> None:
        self.login = login
        self.site_host = site_host
        self.issuer_host = issuer_host
        self.reached_login_page = False

    def answer(self, request: Request) -> Response | None:
        """None leaves the request to the MCP server."""
        login = self.login
        url = request.origin + request.path
        if request.path == "/mcp":
            return self._challenge(request)
        if login.resource_url and url == self._filled(login.resource_url):
            return self._document(merged(RESOURCE, login.resource))
        if login.issuer_url and url == self._filled(login.issuer_url):
            return self._document(merged(ISSUER, login.issuer))
        # A client that guesses the endpoints on the server's own origin finds them only if the issuer is there.
        issuer_is_on_site = (login.issuer_url or "").startswith("{site}")
        if request.host != self.issuer_host and not issuer_is_on_site:
            return None
        return self._endpoint(request)

    def _endpoint(self, request: Request) -> Response | None:
        if request.path == "/authorize":
            return self._authorize(request.query)
        if request.path in ("/register", "/token") and request.method != "POST":
            return Response(405, headers={"Allow": "POST"})
        if request.path == "/register":
            return as_json(merged(request.message | {"client_id": "made-up"}, self.login.registration), 201)
        if request.path == "/token":
            return as_json(merged({"access_token": TOKEN, "token_type": "Bearer"}, self.login.token))
        return None

    def _challenge(self, request: Request) -> Response | None:
        if request.headers.get("Authorization", "").lower() == f"bearer {TOKEN}":
            return None
        if self.login.protects and request.message.get("method") not in self.login.protects:
            return None
        response = as_json({"error": "invalid_token"}, self.login.challenge_status)
        if self.login.challenge:
            response.headers["WWW-Authenticate"] = self._filled(self.login.challenge)
        return response

    def _authorize(self, query: dict[str, str]) -> Response:
        if "redirect_uri" not in query:
            return as_json({"error": "invalid_request"}, 400)
        self.reached_login_page = True
        answer = {"code": "made-up", "state": query.get("state", "")}
        if self.login.issuer.get("authorization_response_iss_parameter_supported"):
            answer["iss"] = self._filled(merged(ISSUER, self.login.issuer)["issuer"])
        return redirect(302, f"{query['redirect_uri']}?{urlencode(answer)}")

    def _document(self, members: Object) -> Response:
        return Response(200, self._filled(json.dumps(members)).encode(), JSON)

    def _filled(self, text: str) -> str:
        text = text.replace("{site}", "https://{site_host}").replace("{issuer}", "https://{issuer_host}")
        return text.replace("{site_host}", self.site_host).replace("{issuer_host}", self.issuer_host)
