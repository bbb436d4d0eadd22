#!/usr/bin/env python3
"""Runs real MCP clients against small servers, and compares what they do with what ard-lint says of them.

Exits with 1 if there is a disagreement, and with 2 if the comparison could not be made.
"""

import argparse
import json
import os
import sys
import tempfile
import traceback
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

import install
import web
from clients import CLIENTS
from testbed import Testbed
from variation import Variation
from variations import BATCHES, RACES
from web import Object

PROJECT = Path(__file__).resolve().parents[2]

# The status of each client, by variation.
Statuses = dict[str, dict[str, str]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", default=["*"], metavar="NAME", help="variations to use, such as 'get-*' (default: all)")
    add("--batch", choices=BATCHES, default="main")
    add("--client", action="append", choices=CLIENTS, help="repeatable (default: all)")
    add("--binary", type=Path, default=PROJECT / "target/debug/ard-lint", metavar="FILE")
    add("--observe-only", action="store_true", help="do not run ard-lint")
    add("--replay", type=Path, metavar="FILE", help="use saved observations, and start no client")
    add("--save", type=Path, metavar="FILE", help="add the observed statuses to this file")
    add("--details", type=Path, metavar="FILE", help="add each client's requests, errors and tools to this file")
    add("--since", type=Path, metavar="FILE", help="also say what moved since these saved observations")
    add("--latest", action="store_true", help="run the newest clients in place of the pinned ones")
    add("--cache", type=Path, metavar="FOLDER", help="where the clients are installed (default: under target/clients)")
    add("--group-size", type=int, metavar="N", help="give one process of a client at most this many servers")
    arguments = parser.parse_args()
    arguments.client = arguments.client or list(CLIENTS)
    default_cache = PROJECT / "target/clients" / ("latest" if arguments.latest else "pinned")
    arguments.cache = (arguments.cache or default_cache).resolve()
    if not arguments.observe_only and not arguments.binary.is_file():
        parser.error(f"{arguments.binary} does not exist: build it, or name another with --binary")
    return arguments


def add_to_file(file: Path, versions: Object, observations: dict[str, Object]) -> None:
    """Writes one line for each variation, so that a change is easy to read in a diff."""
    saved = json.loads(file.read_text()) if file.exists() else {"versions": {}, "variations": {}}
    for name, by_client in observations.items():
        saved["variations"].setdefault(name, {}).update(by_client)
    all_versions = json.dumps(saved["versions"] | versions, sort_keys=True)
    rows = sorted(saved["variations"].items())
    lines = ",\n".join(f"    {json.dumps(name)}: {json.dumps(row, sort_keys=True)}" for name, row in rows)
    file.write_text(f'{{\n  "versions": {all_versions},\n  "variations": {{\n{lines}\n  }}\n}}\n')


def observe(testbed: Testbed, arguments: argparse.Namespace) -> Object:
    versions: Object = {}
    statuses: Statuses = {name: {} for name in testbed.variations}
    for client in arguments.client:
        version = {client: install.installed_version(arguments.cache, client)}
        versions |= version
        details = testbed.observe(client, arguments.cache, arguments.group_size)
        for name, observation in details.items():
            statuses[name][client] = observation["status"]
        if arguments.save:
            add_to_file(arguments.save, version, statuses)
        if arguments.details:
            add_to_file(arguments.details, version, {name: {client: each} for name, each in details.items()})
    return {"versions": versions, "variations": statuses}


def print_table(header: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> None:
    if not rows:
        return
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in [header, tuple("-" * width for width in widths), *rows]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |")
    print()


def print_moves(earlier: Object, observed: Object) -> None:
    print("## What moved\n")
    versions = [(client, earlier["versions"].get(client, "none"), now) for client, now in observed["versions"].items()]
    print_table(("Client", "Saved version", "Version run"), versions)
    moves: list[tuple[str, ...]] = []
    for name, by_client in observed["variations"].items():
        for client, status in by_client.items():
            before = earlier["variations"].get(name, {}).get(client, "not run")
            if before != status and (name, client) not in RACES:
                moves.append((name, client, before, status))
    print_table(("Variation", "Client", "Before", "Now"), moves)
    print(f"Statuses that moved: {len(moves)}.\n")


def disagreements(variations: dict[str, Variation], observed: Statuses, predicted: Statuses) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for name, by_client in observed.items():
        for client, status in by_client.items():
            # ard-lint has no account, so the best that it can say of a login is `unknown`.
            expected = "unknown" if variations[name].login and status == "works" else status
            said = predicted[name].get(client, "nothing")
            if said != expected and (name, client) not in RACES:
                rows.append((name, client, "signs in" if expected == "unknown" else status, said))
    return rows


def replayed(file: Path, names: list[str], clients: list[str]) -> Object:
    saved = json.loads(file.read_text())
    statuses: Statuses = {}
    for name in names:
        by_client = saved["variations"].get(name, {})
        if not set(clients) <= set(by_client):
            raise RuntimeError(f"{file} lacks observations of {name}: run the clients with --save")
        statuses[name] = {client: by_client[client] for client in clients}
    return {"versions": saved["versions"], "variations": statuses}


def main() -> int:
    arguments = parse_arguments()
    batch = BATCHES[arguments.batch]
    variations = {name: batch[name] for name in batch if any(fnmatch(name, each) for each in arguments.patterns)}
    if not variations:
        raise RuntimeError("no variation has such a name")
    if not arguments.replay and not os.environ.get(web.ISOLATED):
        installer = install.install_latest if arguments.latest else install.install_pinned
        installer(arguments.cache)
    web.isolate()

    earlier = json.loads(arguments.since.read_text()) if arguments.since else None
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        testbed = Testbed(Path(folder), variations)
        if arguments.replay:
            observed = replayed(arguments.replay, list(variations), arguments.client)
        else:
            observed = observe(testbed, arguments)
        if earlier:
            print_moves(earlier, observed)
        if arguments.observe_only:
            return 0
        predicted = testbed.predict(arguments.binary.resolve(), arguments.client)

    rows = disagreements(variations, observed["variations"], predicted)
    cells = len({(name, client) for name in variations for client in arguments.client} - RACES)
    print("## ard-lint against the clients\n")
    print_table(("Variation", "Client", "Observed", "ard-lint says"), rows)
    print(f"{cells - len(rows)} of {cells} statuses agree ({1 - len(rows) / max(cells, 1):.1%}).")
    return 1 if rows else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except RuntimeError as error:
        print(f"error: {error}", file=sys.stderr)
    except Exception:  # noqa: BLE001 (status 1 would read as a disagreement)
        traceback.print_exc()
    sys.exit(2)
