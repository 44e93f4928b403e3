"""Ranks the tiles that tuners found, among the others that occur for the same tuner."""

import csv
import json
import subprocess
from pathlib import Path

Row = dict[str, str]


def query_of(row: Row, tile: tuple[str, str]) -> str:
    fields = {name: int(row[name]) for name in "mnk"} | {
        "tileM": int(tile[0]),
        "tileN": int(tile[1]),
    }
    vertex = f"gpu::Matmul<{row['type']}>"
    return json.dumps({"vertex": vertex, "target": row["target"], "fields": fields})


def places(vcost: str, file: Path) -> tuple[list[int], list[int]]:
    """Where each tuner's tile comes, from 1: for the shapes that were fitted, and those held out.

    Every second pair of n and k is held out. A tie counts against us, and a refused tile is last.
    """
    with file.open(newline="") as text:
        rows = list(csv.DictReader(text))
    tiles: dict[str, dict[tuple[str, str], None]] = {}
    for row in rows:
        tiles.setdefault(row["source"], {})[row["tileM"], row["tileN"]] = None
    queries = "".join(query_of(row, tile) + "\n" for row in rows for tile in tiles[row["source"]])
    command = [vcost, "batch", "-"]
    done = subprocess.run(command, input=queries, capture_output=True, text=True, check=False)
    answers = (json.loads(line).get("cycles", float("inf")) for line in done.stdout.splitlines())
    weights = sorted({(int(row["n"]), int(row["k"])) for row in rows})
    halves: tuple[list[int], list[int]] = [], []
    for row in rows:
        cycles = {tile: next(answers) for tile in tiles[row["source"]]}
        place = sum(each <= cycles[row["tileM"], row["tileN"]] for each in cycles.values())
        halves[weights.index((int(row["n"]), int(row["k"]))) % 2].append(place)
    return halves
