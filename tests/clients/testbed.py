"""Serves the variations, and asks the real clients and ard-lint about them."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import model
import web
from clients import CLIENTS, Client
from processes import Sandbox
from server import Server
from variation import Login, Variation
from web import DOMAIN, Object, Request, Response

# Runs of one client that overlap. Most of a run is spent waiting for servers that never answer.
RUNS_AT_ONCE = 3


class Testbed:
    def __init__(self, folder: Path, variations: dict[str, Variation]) -> None:
        self.folder = folder
        self.variations = variations
        self.aliases = {name: f"s{number:03}" for number, name in enumerate(variations, 1)}
        # Each run of a client also gets a sound server, to show that a failure is not the run's own.
        self.controls = {name: f"c{number:03}" for number, name in enumerate(variations, 1)}
        self.servers: dict[str, Server] = {}
        self.model = model.Model()
        hosts = [model.HOST]
        for alias in [*self.aliases.values(), *self.controls.values()]:
            hosts += _hosts_of(alias)
        web.name_hosts(folder, hosts)
        self.network = web.Network(folder, self._answer)

    def _answer(self, request: Request) -> Response:
        if request.host == model.HOST:
            return self.model.answer(request)
        server = self.servers.get(request.host)
        return server.answer(request) if server else Response(404)

    def _start(self, alias: str, variation: Variation, hosts: list[str] | None = None) -> Server:
        """A new server replaces the alias's last one, so that no client meets another's sessions."""
        hosts = hosts or _hosts_of(alias)
        server = Server(alias, hosts, variation)
        self.servers.update(dict.fromkeys(hosts, server))
        return server

    def _start_protected(self, client: Client, alias: str, variation: Variation) -> Server:
        if client.signs_in_at_localhost:
            return self._start(alias, variation, [self.network.new_local_host(), self.network.new_local_host()])
        return self._start(alias, variation)

    def observe(self, name: str, cache: Path, group_size: int | None) -> dict[str, Object]:
        """What this client makes of each variation."""
        self.model = model.Model()
        client = CLIENTS[name](cache, self.folder, self.network.authority, self.model)
        open_to_all = [each for each, variation in self.variations.items() if not variation.login]
        protected = [each for each, variation in self.variations.items() if variation.login]
        listings = _groups(open_to_all, group_size or client.servers_per_listing)
        sign_ins = _groups(protected, min(group_size or len(protected) or 1, client.servers_per_sign_in))
        if protected:
            self._check_sign_in(client, self.controls[protected[0]])
        observed: dict[str, Object] = {}
        with ThreadPoolExecutor(RUNS_AT_ONCE) as pool:
            runs = [pool.submit(self._list_tools, client, group) for group in listings]
            runs += [pool.submit(self._sign_in, client, group) for group in sign_ins]
            for run in runs:
                observed |= run.result()
        print(f"{name}: ran against {len(observed)} servers", file=sys.stderr)
        return observed

    def _list_tools(self, client: Client, names: list[str]) -> dict[str, Object]:
        servers = [self._start(self.aliases[name], self.variations[name]) for name in names]
        *observations, control = client.list_tools([*servers, self._start(self.controls[names[0]], Variation())])
        if control.status != "works":
            raise RuntimeError(f"{type(client).__name__} lost the tools of a sound server: {control.error}")
        return {
            name: asdict(observation) | {"requests": server.trace[:30]}
            for name, server, observation in zip(names, servers, observations, strict=True)
        }

    def _check_sign_in(self, client: Client, alias: str) -> None:
        [control] = client.sign_in([self._start_protected(client, alias, Variation(login=Login()))])
        if control.status != "works":
            raise RuntimeError(f"{type(client).__name__} could not sign in to a sound server: {control.error}")

    def _sign_in(self, client: Client, names: list[str]) -> dict[str, Object]:
        servers = [self._start_protected(client, self.aliases[name], self.variations[name]) for name in names]
        return {
            name: asdict(observation) | {"requests": server.trace[:30]}
            for name, server, observation in zip(names, servers, client.sign_in(servers), strict=True)
        }

    def predict(self, binary: Path, clients: list[str]) -> dict[str, dict[str, str]]:
        """The status that ard-lint gives each client, for each variation."""

        def probe(name: str) -> dict[str, str]:
            server = self._start(self.aliases[name], self.variations[name])
            options = ["--format=json", "--timeout=5s", *(f"--client={client}" for client in clients)]
            login = self.variations[name].login
            if login and login.needs_trial:
                options.append("--register")
            output = Sandbox.create(self.folder, self.network.authority).run(binary, "probe", server.url, *options)
            try:
                report, _ = json.JSONDecoder().raw_decode(output, output.index("{"))
            except ValueError:
                raise RuntimeError(f"ard-lint gave no report for {name}:\n{output}") from None
            entries = report["targets"][0]["entries"]
            return dict(entries[0].get("clients", {})) if entries else {}

        with ThreadPoolExecutor(6) as pool:
            return dict(zip(self.variations, pool.map(probe, self.variations), strict=True))


def _hosts_of(alias: str) -> list[str]:
    """A server's own host, its authorization server's, and one more to redirect to."""
    return [f"{alias}.{DOMAIN}", f"{alias}-id.{DOMAIN}", f"{alias}-other.{DOMAIN}"]


def _groups(names: list[str], size: int) -> list[list[str]]:
    return [names[start : start + size] for start in range(0, len(names), size)]
