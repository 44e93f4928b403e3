"""Checks that each layer includes only those above it in the table of docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# The readers of a module's own file formats.
READERS = ("estimators/xla/profiles",)
# Stages that meet only in the graph.
STAGES = ("lib/frontends", "lib/passes", "lib/machines")


def read_layers() -> list[str]:
    manual = (ROOT / "docs/architecture.md").read_text()
    table = manual.split("## Layers")[1].split("\n## ")[0]
    return [row.removesuffix("/*") for row in re.findall(r"(?m)^\| `([^`]+)` \|", table)]


def layer_of(path: Path, layers: list[str]) -> str | None:
    around = [layer for layer in layers if path.is_relative_to(layer)]
    return max(around, key=len) if around else None


def includes_of(path: Path) -> Iterator[Path]:
    for name in re.findall(r'(?m)^#include ["<]([^">]+)', (ROOT / path).read_text()):
        for folder in (
            path.parent,
            Path("include"),
            Path("lib"),
            Path("estimators"),
            Path("tools"),
        ):
            if (ROOT / folder / name).is_file():
                yield (ROOT / folder / name).resolve().relative_to(ROOT)
                break


def module_may_include(path: Path, included: Path) -> bool:
    own = "/".join(path.parts[:2])
    reads_files = any(path.is_relative_to(reader) for reader in READERS)
    folders = (
        "include",
        "estimators/common",
        "lib/simd",
        own,
        *(["lib/io"] if reads_files else []),
    )
    return any(included.is_relative_to(folder) for folder in folders)


def may_include(path: Path, included: Path, layers: list[str]) -> bool:
    if path.is_relative_to("estimators"):
        return module_may_include(path, included)
    if path.is_relative_to("lib") and included.is_relative_to("include/vcost/modules"):
        return False
    own, other = layer_of(path, layers), layer_of(included, layers)
    if own is None or other is None or (own != other and {own, other} <= set(STAGES)):
        return False
    return layers.index(other) <= layers.index(own)


def faults_in(path: Path, layers: list[str]) -> Iterator[str]:
    if layer_of(path, layers) is None:
        yield f"{path}: its folder is not in the table of layers"
    for included in includes_of(path):
        if not may_include(path, included, layers):
            yield f"{path} may not include {included}"


def main() -> int:
    layers = read_layers()
    folders = ("include", "lib", "targets", "estimators", "tools", "python")
    files = [path.relative_to(ROOT) for f in folders for path in (ROOT / f).rglob("*.[ch]pp")]
    faults = [fault for path in sorted(files) for fault in faults_in(path, layers)]
    print("\n".join(faults) or f"{len(files)} files keep to {len(layers)} layers")
    return 1 if faults or not files else 0


if __name__ == "__main__":
    sys.exit(main())
