"""Lists and calls each server's tools with the official Python SDK. Arguments: RESULTS_FILE URL..."""

# Whatever the SDK raises is the observation.
# ruff: noqa: BLE001

import asyncio
import json
import logging
import os
import ssl
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import httpx2
from mcp import Client
from mcp.client.auth import AuthorizationCodeResult, OAuthClientProvider
from mcp.shared.auth import OAuthClientMetadata

PATIENCE_SECONDS = 25


class Storage:
    tokens: object = None
    client_info: object = None

    async def get_tokens(self) -> object:
        return self.tokens

    async def set_tokens(self, tokens: object) -> None:
        self.tokens = tokens

    async def get_client_info(self) -> object:
        return self.client_info

    async def set_client_info(self, client_info: object) -> None:
        self.client_info = client_info


def oauth_provider(url: str) -> OAuthClientProvider:
    callback: dict[str, str] = {}

    async def open_login_page(page: str) -> None:
        async with httpx2.AsyncClient(verify=ssl.create_default_context()) as browser:
            response = await browser.get(page)
        callback.update(parse_qsl(urlsplit(response.headers["Location"]).query))

    async def read_callback() -> AuthorizationCodeResult:
        return AuthorizationCodeResult(**callback)

    metadata = OAuthClientMetadata(redirect_uris=["http://localhost:7777/callback"], token_endpoint_auth_method="none")
    return OAuthClientProvider(url, metadata, Storage(), open_login_page, read_callback)


def described(error: BaseException) -> str:
    return described(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else repr(error)


async def tool_names(client: Client) -> list[str]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return list(dict.fromkeys(tool.name for tool in tools))


async def use(url: str) -> dict[str, object]:
    called = []
    errors = []
    try:
        async with asyncio.timeout(PATIENCE_SECONDS), Client(url, auth=oauth_provider(url)) as client:
            for name in await tool_names(client):
                try:
                    await client.call_tool(name, {})
                    called.append(name)
                except Exception as error:
                    errors.append(f"call: {described(error)}")
    except Exception as error:
        errors.append(described(error))
    return {"called": called, "error": errors[0] if errors else ""}


async def main(results: str, *urls: str) -> None:
    Path(results).write_text(json.dumps(await asyncio.gather(*map(use, urls))))
    # Streams that a server left open would keep the loop from closing.
    os._exit(0)


if __name__ == "__main__":
    logging.disable()
    asyncio.run(main(*sys.argv[1:]))
