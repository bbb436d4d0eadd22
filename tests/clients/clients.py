"""The five real clients, and how each is made to list a server's tools or to sign in."""

import json
import re
import shutil
import ssl
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from http.client import HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit

import model
from processes import Sandbox
from server import Server
from web import Object

DRIVERS = Path(__file__).parent / "drivers"
# How long a client waits for one server.
PATIENCE_SECONDS = 20
PATIENCE_MS = PATIENCE_SECONDS * 1000


@dataclass
class Observation:
    status: str
    tools: list[Object] = field(default_factory=list)
    # The client's own words, where it complained.
    error: str = ""


def graded(server: Server, tools: list[Object], error: str) -> Observation:
    """A renamed or rewritten tool is not lost, so tools are counted and not compared."""
    names = {str(tool.get("name") if isinstance(tool, dict) else tool) for tool in server.variation.tools}
    if not tools:
        return Observation("fails", tools, error)
    return Observation("works" if len(tools) >= len(names) else "limited", tools, error)


def complaints(output: str, about: str = "") -> str:
    lines = [line.strip() for line in output.splitlines() if re.search(about, line)]
    errors = [line for line in lines if re.search(r"(?i)error|fail|invalid|skipping|exclud|unavailable", line)]
    return " | ".join(dict.fromkeys(errors))[:900]


@dataclass
class Client(ABC):
    cache: Path
    folder: Path
    authority: Path
    model: model.Model

    # How many servers one process is given. A client keeps the failure of one server from the others.
    servers_per_listing = 30
    servers_per_sign_in = 30
    signs_in_at_localhost = False

    @abstractmethod
    def list_tools(self, servers: list[Server]) -> list[Observation]: ...

    @abstractmethod
    def sign_in(self, servers: list[Server]) -> list[Observation]: ...

    def sandbox(self) -> Sandbox:
        return Sandbox.create(self.folder, self.authority)

    def program(self, name: str) -> Path:
        return self.cache / "node_modules/.bin" / name

    def run_driver(self, sandbox: Sandbox, command: list[str | Path], servers: list[Server]) -> list[Object]:
        """A driver takes a file for its results, and then URLs."""
        results = sandbox.home / "results.json"
        _, screen = sandbox.run_in_terminal(*command, results, *(server.url for server in servers))
        if not results.exists():
            raise RuntimeError(f"the driver failed:\n{screen}")
        return list(json.loads(results.read_text()))

    def node_driver(self, sandbox: Sandbox, name: str) -> list[str | Path]:
        # Node.js looks for packages beside the script.
        (sandbox.home / "node_modules").symlink_to(self.cache / "node_modules")
        return [shutil.which("node") or "node", sandbox.write(name, (DRIVERS / name).read_text())]


class Browser:
    """Opens the login page that an agent shows, and pastes back the address to which it leads."""

    def __init__(self, authority: Path) -> None:
        self.tls = ssl.create_default_context(cafile=authority)
        self.has_opened = False

    def keys_for(self, screen: str) -> str:
        link = re.search(r"(https?://[^\s\x07\x1b]+code_challenge=[^\s\x07\x1b]+)[\s\x07\x1b]", screen)
        # The question for the address follows the link.
        if self.has_opened or not link or not re.search(r"(?i)paste|callback URL", screen[link.end() :]):
            return ""
        self.has_opened = True
        url = urlsplit(link[1])
        try:
            connection = HTTPSConnection(url.netloc, context=self.tls, timeout=PATIENCE_SECONDS)
            connection.request("GET", f"{url.path}?{url.query}")
            callback = connection.getresponse().getheader("Location")
        except OSError:
            callback = None
        # With no page to sign in on, the user presses Ctrl-C.
        return f"{callback}\r" if callback else "\x03"


class AgentWithLoginCommand(Client):
    servers_per_sign_in = 1
    command: str

    @abstractmethod
    def configured(self, servers: list[Server]) -> Sandbox: ...

    def sign_in(self, servers: list[Server]) -> list[Observation]:
        [server] = servers
        command = ["mcp", "login", "--no-browser", server.alias]
        browser = Browser(self.authority)
        sandbox = self.configured(servers)
        status, screen = sandbox.run_in_terminal(self.program(self.command), *command, typist=browser.keys_for)
        if status == 0 and server.oauth and server.oauth.reached_login_page:
            return [Observation("works")]
        return [Observation("fails", error=" ".join(screen.split())[-500:])]


class ClaudeCode(AgentWithLoginCommand):
    command = "claude"

    def configured(self, servers: list[Server]) -> Sandbox:
        sandbox = self.sandbox()
        entries = {server.alias: {"type": "http", "url": server.url} for server in servers}
        sandbox.write(".claude.json", json.dumps({"mcpServers": entries}))
        sandbox.environment |= {
            "ANTHROPIC_API_KEY": "made-up",
            "ANTHROPIC_BASE_URL": model.URL,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Every tool is sent with the first prompt, which waits for every server.
            "ENABLE_TOOL_SEARCH": "false",
            "MCP_CONNECTION_NONBLOCKING": "false",
            "MCP_CONNECT_TIMEOUT_MS": str(2 * PATIENCE_MS),
            "MCP_REMOTE_SERVER_CONNECTION_BATCH_SIZE": str(len(servers)),
            "MCP_TIMEOUT": str(PATIENCE_MS),
        }
        return sandbox

    def list_tools(self, servers: list[Server]) -> list[Observation]:
        sandbox = self.configured(servers)
        log = sandbox.write("debug.log", "")
        sandbox.run(self.program("claude"), "--print", "Hello", "--tools", "", "--debug-file", log)
        output = log.read_text(errors="replace")
        return [
            graded(each, self.model.tools_with_prefix(f"mcp__{each.alias}__"), complaints(output, f'"{each.alias}"'))
            for each in servers
        ]


class Codex(AgentWithLoginCommand):
    command = "codex"

    def configured(self, servers: list[Server]) -> Sandbox:
        sandbox = self.sandbox()
        lines = [
            'model = "mock"',
            'model_provider = "mock"',
            "check_for_update_on_startup = false",
            'mcp_oauth_credentials_store = "file"',
            # The first prompt waits for every server.
            f"mcp_optional_startup_grace_ms = {3 * PATIENCE_MS}",
            "analytics.enabled = false",
            f'model_providers.mock = {{ name = "mock", base_url = "{model.URL}/v1", env_key = "MOCK_KEY" }}',
        ]
        for server in servers:
            entry = f'url = "{server.url}", startup_timeout_sec = {PATIENCE_SECONDS}'
            lines.append(f"mcp_servers.{server.alias} = {{ {entry} }}")
        sandbox.write(".codex/config.toml", "\n".join(lines))
        sandbox.environment |= {"MOCK_KEY": "made-up", "RUST_LOG": "warn"}
        return sandbox

    def list_tools(self, servers: list[Server]) -> list[Observation]:
        output = self.configured(servers).run(self.program("codex"), "exec", "--skip-git-repo-check", "Hello")
        return [
            graded(each, self.model.tools_with_prefix(f"mcp__{each.alias}__"), complaints(output, each.alias))
            for each in servers
        ]


class GeminiCli(Client):
    # Gemini CLI signs in at an address of this machine only if the server is called localhost.
    signs_in_at_localhost = True

    def list_tools(self, servers: list[Server]) -> list[Observation]:
        sandbox = self.sandbox()
        settings = {
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "mcpServers": {
                each.alias: {"httpUrl": each.url, "trust": True, "timeout": PATIENCE_MS} for each in servers
            },
        }
        sandbox.write(".gemini/settings.json", json.dumps(settings))
        sandbox.environment |= {
            "GEMINI_API_KEY": "made-up",
            "GOOGLE_GEMINI_BASE_URL": model.URL,
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        output = sandbox.run(self.program("gemini"), "--debug", "--model", "gemini-2.5-flash", "--prompt", "Hello")
        return [
            graded(each, self.model.tools_with_prefix(f"mcp_{each.alias}_"), complaints(output, each.alias))
            for each in servers
        ]

    def sign_in(self, servers: list[Server]) -> list[Observation]:
        sandbox = self.sandbox()
        command = self.node_driver(sandbox, "gemini_sign_in.mjs")
        # The driver opens the login page, so no real browser must be found.
        sandbox.environment["PATH"] = str(sandbox.home)
        results = self.run_driver(sandbox, command, servers)
        return [Observation("fails" if each["error"] else "works", error=each["error"]) for each in results]


class Sdk(Client):
    """An SDK has no model. It keeps a tool that it can list, on any page, and call."""

    @abstractmethod
    def driver(self, sandbox: Sandbox) -> list[str | Path]: ...

    def list_tools(self, servers: list[Server]) -> list[Observation]:
        sandbox = self.sandbox()
        observations = []
        for server, result in zip(servers, self.run_driver(sandbox, self.driver(sandbox), servers), strict=True):
            tools = [{"name": name} for name in result["called"]]
            observations.append(graded(server, tools, " ".join(result["error"].split())[:500]))
        return observations

    def sign_in(self, servers: list[Server]) -> list[Observation]:
        return self.list_tools(servers)


class PythonSdk(Sdk):
    def driver(self, sandbox: Sandbox) -> list[str | Path]:
        return [self.cache / "bin/python", "-B", DRIVERS / "python_sdk.py"]


class TypeScriptSdk(Sdk):
    def driver(self, sandbox: Sandbox) -> list[str | Path]:
        return self.node_driver(sandbox, "typescript_sdk.mjs")


CLIENTS: dict[str, type[Client]] = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "gemini-cli": GeminiCli,
    "python-sdk": PythonSdk,
    "typescript-sdk": TypeScriptSdk,
}
