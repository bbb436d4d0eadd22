"""Installs the clients from their makers' packages."""

import json
import subprocess
import sys
from pathlib import Path

# Each client's package, with the version that the profiles describe and the range that `--latest` follows.
NPM_PACKAGES = {
    "claude-code": ("@anthropic-ai/claude-code", "2.1.358", "latest"),
    "codex": ("@openai/codex", "0.177.3", "latest"),
    "gemini-cli": ("@google/gemini-cli", "0.72.0", "latest"),
    "typescript-sdk": ("@modelcontextprotocol/sdk", "1.32.3", "1"),
}
PYTHON_SDK_VERSION = "2.4.1"
PINNED = {client: version for client, (_, version, _) in NPM_PACKAGES.items()} | {"python-sdk": PYTHON_SDK_VERSION}


def installed_version(cache: Path, client: str) -> str | None:
    """The cache is a Python virtual environment that also holds `node_modules`."""
    if client == "python-sdk":
        for record in cache.glob("lib/*/site-packages/mcp-*.dist-info"):
            return record.stem.removeprefix("mcp-")
        return None
    manifest = cache / "node_modules" / NPM_PACKAGES[client][0] / "package.json"
    return str(json.loads(manifest.read_text())["version"]) if manifest.exists() else None


def install_pinned(cache: Path) -> None:
    missing = [client for client, version in PINNED.items() if installed_version(cache, client) != version]
    if "python-sdk" in missing:
        _pip(cache, f"mcp=={PYTHON_SDK_VERSION}")
    if set(missing) & set(NPM_PACKAGES):
        _npm(cache, [f"{package}@{version}" for package, version, _ in NPM_PACKAGES.values()])


def install_latest(cache: Path) -> None:
    _pip(cache, "mcp>=2,<3")
    _npm(cache, [f"{package}@{newest}" for package, _, newest in NPM_PACKAGES.values()])


def _pip(cache: Path, requirement: str) -> None:
    if not (cache / "bin/pip").exists():
        subprocess.run([sys.executable, "-m", "venv", cache], check=True)
    subprocess.run([cache / "bin/pip", "install", "--quiet", "--upgrade", requirement], check=True)


def _npm(cache: Path, packages: list[str]) -> None:
    command = ["npm", "install", "--loglevel=error", "--no-audit", "--no-fund", "--prefix", str(cache), *packages]
    subprocess.run(command, check=True, stdout=sys.stderr)
