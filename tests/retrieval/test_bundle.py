import json
import shutil

import numpy as np
import pytest

from dtdr import DtdrError, Retriever
from dtdr.retrieval.bundle import FORMAT_VERSION, read_bundle, staged, write_bundle


@pytest.fixture
def copy(shop_bundle, tmp_path):
    return shutil.copytree(shop_bundle, tmp_path / "bundle")


def edit_manifest(folder, change):
    record = json.loads((folder / "manifest.json").read_text())
    change(record)
    (folder / "manifest.json").write_text(json.dumps(record))


def test_a_bundle_is_one_graph_and_plain_files(shop_bundle):
    suffixes = [path.suffix for path in shop_bundle.iterdir()]
    assert suffixes.count(".onnx") == 1
    assert set(suffixes) == {".onnx", ".json", ".npy"}
    assert all(isinstance(array, np.memmap) for array in read_bundle(shop_bundle).arrays.values())


@pytest.mark.parametrize("name", ["retriever.onnx", "tokenizer.json", "tools.json", "centroids.npy"])
@pytest.mark.parametrize("harm", ["cut", "gone"])
def test_a_damaged_file_is_named(copy, name, harm):
    content = (copy / name).read_bytes()
    (copy / name).unlink()
    if harm == "cut":
        (copy / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(DtdrError, match=f"damaged.*{name}"):
        Retriever.load(copy)


def test_a_newer_format_says_to_upgrade(copy):
    edit_manifest(copy, lambda record: record.update(format_version=FORMAT_VERSION + 1))
    with pytest.raises(DtdrError, match="Upgrade dtdr"):
        Retriever.load(copy)


@pytest.mark.parametrize(
    "change",
    [
        lambda record: record.pop("slots"),
        lambda record: record.update(format_version="one"),
        lambda record: record.update(undemonstrated=["no_such_tool"]),
        lambda record: record["slots"].reverse(),
        lambda record: record["calibration"].update(method="magic"),
        lambda record: record["calibration"].update(cuts={"best": 3}),
    ],
)
def test_a_changed_manifest_is_named(copy, change):
    edit_manifest(copy, change)
    with pytest.raises(DtdrError, match="damaged.*manifest.json"):
        Retriever.load(copy)


def test_a_bundle_survives_a_checkout_that_changes_line_ends(copy):
    before = Retriever.load(copy).rank("Track B-1")
    for path in copy.glob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert Retriever.load(copy).rank("Track B-1") == before


def test_a_graph_that_computes_otherwise_here_is_refused(copy):
    bundle = read_bundle(copy)
    bundle.arrays.update({name: np.array(array) for name, array in bundle.arrays.items()})
    bundle.arrays["probe"] = np.roll(bundle.arrays["probe"], 1)
    write_bundle(bundle)
    with pytest.raises(DtdrError, match="other results on this processor"):
        Retriever.load(copy)


def test_a_folder_of_other_things_is_neither_read_nor_replaced(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(DtdrError, match="not a bundle"):
        Retriever.load(tmp_path)
    with pytest.raises(DtdrError, match="holds more than a bundle"), staged(tmp_path):
        pass
    assert (tmp_path / "thesis.txt").read_text() == "mine"
