"""Lists and calls each server's tools with the official Python SDK. Arguments: RESULTS_FILE URL..."""

# Whatever the SDK raises is the observation.
# ruff: noqa: BLE001

import asyncio
import json
import logging
import os
import ssl
import sys
from dataclasses import asdict, dataclass, field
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
    cursors = set()
    while page.next_cursor and page.next_cursor not in cursors:
        cursors.add(page.next_cursor)
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return list(dict.fromkeys(tool.name for tool in tools))


@dataclass
class Outcome:
    called: list[str] = field(default_factory=list)
    error: str = "did not finish"


async def use(url: str, outcome: Outcome) -> None:
    try:
        async with Client(url, auth=oauth_provider(url)) as client:
            names = await tool_names(client)
            outcome.error = ""
            for name in names:
                try:
                    await client.call_tool(name, {})
                    outcome.called.append(name)
                except Exception as error:
                    outcome.error = f"call: {described(error)}"
    except Exception as error:
        outcome.error = described(error)


async def main(results: str, *urls: str) -> None:
    outcomes = {url: Outcome() for url in urls}
    tasks = [asyncio.create_task(use(url, outcome)) for url, outcome in outcomes.items()]
    await asyncio.wait(tasks, timeout=PATIENCE_SECONDS)
    Path(results).write_text(json.dumps([asdict(outcome) for outcome in outcomes.values()]))
    # A client that waits for a server may not let itself be cancelled.
    os._exit(0)


if __name__ == "__main__":
    logging.disable()
    asyncio.run(main(*sys.argv[1:]))
