"""OAuth chains. A client works if it gets a token with no client identifier given to it."""

from dataclasses import replace

from variation import ABSENT, Login, Variation, with_issuer, with_resource
from variations.streams import refuses_origins
from web import Handler, Object, Request, Response, as_json, as_text

RESOURCE_PATH = "/.well-known/oauth-protected-resource"
ISSUER_PATH = "/.well-known/oauth-authorization-server"
OPENID_URL = "{issuer}/.well-known/openid-configuration"
OPENID: Object = {
    "jwks_uri": "{issuer}/keys",
    "subject_types_supported": ["public"],
    "id_token_signing_alg_values_supported": ["RS256"],
}
DOCUMENTS_ONLY: Object = {"registration_endpoint": ABSENT, "client_id_metadata_document_supported": True}
ISSUER_ON_SITE: Object = {
    "issuer": "{site}",
    "authorization_endpoint": "{site}/authorize",
    "token_endpoint": "{site}/token",
    "registration_endpoint": "{site}/register",
}
TENANT: Object = {"authorization_servers": ["{issuer}/tenant"]}
BAD_GATEWAY = as_text("Bad Gateway", 502)
PAGE = as_text("<!doctype html><p>Library</p>", 200, "text/html")


def with_broken(path: str, response: Response) -> Variation:
    return Variation(login=Login(), responses={path: response})


def with_tenant_at(url: str) -> Variation:
    return Variation(login=Login(resource=TENANT, issuer=OPENID | {"issuer": "{issuer}/tenant"}, issuer_url=url))


def issuer_is_down(request: Request, serve: Handler) -> Response:
    return serve(request) if request.path in ("/mcp", f"{RESOURCE_PATH}/mcp") else BAD_GATEWAY


def refuses_loopback_callbacks(request: Request, serve: Handler) -> Response:
    if request.path == "/register" and any(uri.startswith("http:") for uri in request.message.get("redirect_uris", [])):
        return as_json({"error": "invalid_redirect_uri"}, 400)
    return serve(request)


def with_copy_at(url: str) -> Variation:
    """The challenge names a copy of the metadata, and the well-known URL has it too."""

    def serve_copy(request: Request, serve: Handler) -> Response:
        if request.path != "/copy.json":
            return serve(request)
        site = request.host.replace("-id.", ".")
        return serve(replace(request, host=site, path=f"{RESOURCE_PATH}/mcp"))

    return Variation(login=Login(challenge=f'Bearer resource_metadata="{url}"'), middleware=serve_copy)


def with_openid_after(response: Response) -> Variation:
    return Variation(login=Login(issuer_url=OPENID_URL, issuer=OPENID), responses={ISSUER_PATH: response})


def with_root_metadata_after(response: Response) -> Variation:
    login = Login(challenge="Bearer", resource_url="{site}" + RESOURCE_PATH)
    return Variation(login=login, responses={f"{RESOURCE_PATH}/mcp": response})


CHALLENGES = {
    "login-sound": Variation(login=Login()),
    "login-origin-refused": Variation(login=Login(), middleware=refuses_origins),
    "login-only-for-tools": Variation(login=Login(protects=("tools/list", "tools/call"))),
    "challenge-absent": Variation(login=Login(challenge=None)),
    "challenge-bare": Variation(login=Login(challenge="Bearer")),
    "challenge-unquoted": Variation(
        login=Login(challenge="Bearer resource_metadata={site}/resource.json", resource_url="{site}/resource.json")
    ),
    "challenge-relative": Variation(login=Login(challenge=f'Bearer resource_metadata="{RESOURCE_PATH}/mcp"')),
    "challenge-names-missing-document": Variation(login=Login(challenge='Bearer resource_metadata="{site}/gone"')),
    "challenge-names-issuer-metadata": Variation(
        login=Login(challenge=f'Bearer resource_metadata="{{issuer}}{ISSUER_PATH}"', resource_url=None)
    ),
    "challenge-names-another-origin": Variation(
        login=Login(challenge='Bearer resource_metadata="{issuer}/resource"', resource_url="{issuer}/resource")
    ),
    "challenge-names-a-copy": with_copy_at("{site}/copy.json"),
    "challenge-names-the-only-copy": Variation(
        login=Login(challenge='Bearer resource_metadata="{site}/resource.json"', resource_url="{site}/resource.json")
    ),
    "challenge-403": Variation(login=Login(challenge_status=403)),
    "static-key": Variation(login=Login(challenge=None, resource_url=None, issuer_url=None)),
}

RESOURCES = {
    "resource-metadata-missing": Variation(login=Login(resource_url=None)),
    "resource-metadata-at-root": Variation(login=Login(challenge="Bearer", resource_url="{site}" + RESOURCE_PATH)),
    "resource-metadata-missing-issuer-on-site": Variation(
        login=Login(challenge="Bearer", resource_url=None, issuer_url="{site}" + ISSUER_PATH, issuer=ISSUER_ON_SITE)
    ),
    "resource-metadata-after-a-page": with_root_metadata_after(PAGE),
    "resource-metadata-after-502": with_root_metadata_after(BAD_GATEWAY),
    "resource-origin-at-root": Variation(
        login=Login(challenge="Bearer", resource_url="{site}" + RESOURCE_PATH, resource={"resource": "{site}"})
    ),
    "resource-name-number": with_resource(resource_name=7),
    "resource-documentation-relative": with_resource(resource_documentation="/docs"),
    "issuers-second-is-missing": with_resource(authorization_servers=["{issuer}", "{site}/gone"]),
    "issuer-without-endpoints": with_resource(authorization_servers=["{site}"]),
    "resource-application-id": with_resource(resource="api://library"),
    "resource-origin": with_resource(resource="{site}"),
    "resource-extra-slash": with_resource(resource="{site}/mcp/"),
    "resource-http": with_resource(resource="http://{site_host}/mcp"),
    "resource-other-path": with_resource(resource="{site}/api"),
    "resource-absent": with_resource(resource=ABSENT),
    "resource-scopes-null": with_resource(scopes_supported=None),
    "resource-scopes-string": with_resource(scopes_supported="read write"),
    "issuers-empty": with_resource(authorization_servers=[]),
    "issuers-string": with_resource(authorization_servers="{issuer}"),
    "issuers-first-is-missing": with_resource(authorization_servers=["{site}/gone", "{issuer}"]),
    "issuer-listed-with-slash": with_resource(authorization_servers=["{issuer}/"]),
}

ISSUERS = {
    "issuer-down": Variation(login=Login(), middleware=issuer_is_down),
    "issuer-metadata-missing": Variation(login=Login(issuer_url=None)),
    "issuer-extra-slash": with_issuer(issuer="{issuer}/"),
    "issuer-differs": with_issuer(issuer="{site}"),
    "issuer-absent": with_issuer(issuer=ABSENT),
    "issuer-openid": Variation(login=Login(issuer_url=OPENID_URL, issuer=OPENID)),
    "issuer-openid-without-keys": Variation(login=Login(issuer_url=OPENID_URL)),
    "issuer-openid-without-pkce": Variation(
        login=Login(issuer_url=OPENID_URL, issuer=OPENID | {"code_challenge_methods_supported": ABSENT})
    ),
    "issuer-openid-after-a-page": with_openid_after(PAGE),
    "issuer-openid-after-502": with_openid_after(BAD_GATEWAY),
    "issuer-scopes-string": with_issuer(scopes_supported="read write"),
    "issuer-revocation-empty": with_issuer(revocation_endpoint=""),
    "issuer-revocation-null": with_issuer(revocation_endpoint=None),
    "pkce-null": with_issuer(code_challenge_methods_supported=None),
    "pkce-empty": with_issuer(code_challenge_methods_supported=[]),
    "metadata-documents-without-methods": with_issuer(**DOCUMENTS_ONLY, token_endpoint_auth_methods_supported=ABSENT),
    "issuer-path-inserted": with_tenant_at(f"{{issuer}}{ISSUER_PATH}/tenant"),
    "issuer-path-openid-appended": with_tenant_at("{issuer}/tenant/.well-known/openid-configuration"),
    "issuer-path-oauth-appended": with_tenant_at("{issuer}/tenant" + ISSUER_PATH),
    "issuer-scopes-null": with_issuer(scopes_supported=None),
    "issuer-names-itself-in-callback": with_issuer(authorization_response_iss_parameter_supported=True),
    "endpoints-on-another-origin": Variation(
        login=Login(
            resource={"authorization_servers": ["{site}"]},
            issuer_url="{site}" + ISSUER_PATH,
            issuer={"issuer": "{site}"},
        )
    ),
    "pkce-absent": with_issuer(code_challenge_methods_supported=ABSENT),
    "pkce-plain": with_issuer(code_challenge_methods_supported=["plain"]),
    "response-types-absent": with_issuer(response_types_supported=ABSENT),
    "response-types-without-code": with_issuer(response_types_supported=["token"]),
    "grant-types-without-code": with_issuer(grant_types_supported=["client_credentials"]),
    "public-clients-unlisted": with_issuer(token_endpoint_auth_methods_supported=["client_secret_basic"]),
    "registration-absent": with_issuer(registration_endpoint=ABSENT),
    "registration-null": with_issuer(registration_endpoint=None),
    "registration-refuses-loopback": Variation(login=Login(needs_trial=True), middleware=refuses_loopback_callbacks),
    "registration-502": with_broken("/register", BAD_GATEWAY),
    "metadata-documents-only": with_issuer(**DOCUMENTS_ONLY),
    "metadata-documents-without-public-clients": with_issuer(
        **DOCUMENTS_ONLY, token_endpoint_auth_methods_supported=["client_secret_basic"]
    ),
    "token-endpoint-502": with_broken("/token", BAD_GATEWAY),
    "token-endpoint-absent": with_issuer(token_endpoint=ABSENT),
    "token-endpoint-relative": with_issuer(token_endpoint="/token"),
    "token-endpoint-on-localhost": with_issuer(token_endpoint="http://localhost:9000/token"),
}

VARIATIONS = CHALLENGES | RESOURCES | ISSUERS
