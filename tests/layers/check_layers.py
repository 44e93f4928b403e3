"""Checks that each layer includes only those above it in the table of docs/architecture.md."""

import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parents[2]

# Public headers that declare a layer other than the core.
PUBLIC_HEADERS = {
    "builtin": "lib/builtin",
    "fit": "lib/fit",
    "graph": "lib/graph",
    "lowering": "lib/model",
    "model": "lib/model",
    "network": "lib/model",
    "planner": "lib/planner",
    "plugin": "lib/plugin",
    "program": "lib/graph",
}


def read_layers():
    manual = (ROOT / "docs/architecture.md").read_text()
    table = manual.split("## Layers")[1].split("\n## ")[0]
    return [row.removesuffix("/*") for row in re.findall(r"(?m)^\| `([^`]+)` \|", table)]


def layer_of(path, layers):
    if path.is_relative_to("include/vcost/modules"):
        return "estimators"
    if path.is_relative_to("include"):
        return PUBLIC_HEADERS.get(path.stem, "lib/core")
    return max((layer for layer in layers if path.is_relative_to(layer)), key=len, default=None)


def includes_of(path):
    for name in re.findall(r'(?m)^#include ["<]([^">]+)', (ROOT / path).read_text()):
        for folder in (path.parent, "include", "lib", "estimators", "."):
            if (ROOT / folder / name).is_file():
                yield pathlib.Path(folder, name)
                break


def faults_in(path, layers):
    own = layer_of(path, layers)
    if own is None:
        yield f"{path}: its folder is not in the table of layers"
        return
    for included in includes_of(path):
        other = layer_of(included, layers)
        if other is None or layers.index(other) > layers.index(own):
            yield f"{path} ({own}) includes {included} ({other})"
        elif path.is_relative_to("include") and not included.is_relative_to("include"):
            yield f"{path} is public, but includes {included}"


def main():
    layers = read_layers()
    folders = ("include", "lib", "targets", "estimators", "tools", "python")
    files = [path.relative_to(ROOT) for f in folders for path in (ROOT / f).rglob("*.[ch]pp")]
    faults = [fault for path in sorted(files) for fault in faults_in(path, layers)]
    print("\n".join(faults) or f"{len(files)} files keep to {len(layers)} layers")
    return 1 if faults or not files else 0


if __name__ == "__main__":
    sys.exit(main())
