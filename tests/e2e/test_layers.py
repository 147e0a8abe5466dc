"""Every #include of one layer by another is a dependency that its CMakeLists.txt declares."""

import re

from harness import ROOT

SOURCE = ROOT / "src"
# Lowest first.
LAYERS = re.search(r"foreach\(layer IN ITEMS(.*?)\)", (ROOT / "CMakeLists.txt").read_text(),
                   re.DOTALL).group(1).split()


def layer_of(path):
    return max((layer for layer in LAYERS if path.startswith(layer + "/")), key=len)


def test_layers_depend_one_way_and_say_so():
    includes = 0
    for file in [*SOURCE.rglob("*.h"), *SOURCE.rglob("*.cpp")]:
        layer = layer_of(str(file.relative_to(SOURCE)))
        declared = re.findall(r"\w+", " ".join(re.findall(
            r"(?:wavestep_layer|target_link_libraries)\((.*?)\)",
            (SOURCE / layer / "CMakeLists.txt").read_text(), re.DOTALL)))
        for header in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE):
            used = layer_of(header)
            includes += 1
            assert LAYERS.index(used) <= LAYERS.index(layer), f"{file} reaches up to {header}"
            assert used.replace("/", "_") in declared or used == layer, \
                f"{file} includes {header}, but {layer} does not declare {used}"
    assert includes > 100
