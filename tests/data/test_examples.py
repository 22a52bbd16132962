"""Images and feature tables, from tiny files in the real layouts."""

import gzip
import io
import shutil
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from torch.testing import assert_close

from paperrun.common.errors import InputError
from paperrun.data.images.formats import decode_picture
from tests.data.graphs.loading import load


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def write_pictures(root, folders, count=10, shape=(6, 8, 3), suffix="png"):
    written = {}
    for folder in folders:
        Path(root, folder).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            name = str(Path(folder, f"{number:05}.{suffix}"))
            written[name] = noise([*name.encode()], *shape)
            Image.fromarray(written[name]).save(Path(root, name))
    return written


def pixels_of(data, name):
    return (data.denormalised(data.x[data.ids.index(name)]) * 255).round().byte().permute(1, 2, 0).numpy()


def labels_of(data):
    return {name: data.classes[label] for name, label in zip(data.ids, data.y, strict=True)}


def idx(values):
    return bytes([0, 0, 8, values.ndim]) + struct.pack(f">{values.ndim}I", *values.shape) + values.tobytes()


def test_class_folders_keep_their_pixels_and_are_normalised_by_training_rows():
    written = write_pictures("pets", ["bus", "train"])
    Path("pets/bus/.DS_Store").write_text("x")
    Path("pets/notes.txt").write_text("x")
    data = load("image_folder", path="pets")
    assert (data.classes, data.input_shape) == (["bus", "train"], (3, 6, 8))
    assert labels_of(data) == {name: name.split("/")[0] for name in written}
    assert all((pixels_of(data, name) == pixels).all() for name, pixels in written.items())
    assert [data.tensors(split)[1].bincount().tolist() for split in data.splits] == [[8, 8], [1, 1], [1, 1]]
    std, mean = torch.std_mean(data.tensors("train")[0], (0, 2, 3), correction=0)
    assert_close((mean, std), (torch.zeros(3), torch.ones(3)))
    assert data.x.mean().abs() > 1e-4


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_the_same_data_as_its_folder(kind):
    write_pictures("all", ["train/a", "train/b", "test/a", "test/b"])
    unpacked, packed = (load("image_folder", path=p) for p in ("all", shutil.make_archive("all", kind, ".", "all")))
    assert packed.facts.fingerprint == unpacked.facts.fingerprint
    assert unpacked.facts.sizes == {"train": 18, "val": 2, "test": 20}
    assert all(unpacked.ids[row].startswith("test/") for row in unpacked.splits["test"])


def test_held_out_folders_linked_classes_and_edited_files():
    write_pictures("elsewhere", ["b"])
    write_pictures("main", ["a", "held/b"])
    Path("main/b").symlink_to(Path("elsewhere/b").absolute())
    Path("main/a/loop").symlink_to(Path("main").absolute())
    data = load("image_folder", path="main", test_path="main/held")
    assert (data.classes, data.facts.sizes) == (["a", "b"], {"train": 18, "val": 2, "test": 10})
    assert data.tensors("test")[1].tolist() == [1] * 10
    Image.fromarray(noise(1, 6, 8, 3)).save("main/a/00000.png")
    assert (pixels_of(load("image_folder", path="main"), "a/00000.png") == noise(1, 6, 8, 3)).all()


def test_pooling_grey_ranges_and_no_labels():
    written = write_pictures("loose", ["."], shape=(6, 8))
    data = load("image_folder", path="loose", labelled=False, size=[3, 2], normalise="symmetric")
    assert (data.y, data.input_shape) == (None, (1, 3, 2))
    pooled = written["00003.png"].reshape(3, 2, 2, 4).mean((1, 3))
    assert np.abs((data.x[3, 0].numpy() + 1) * 127.5 - pooled).max() <= 0.501
    assert "y" not in data.fetch_train(torch.tensor([0]))
    with pytest.raises(InputError, match="needs labels"):
        data.require_labels()


def test_pictures_are_read_as_a_viewer_shows_them():
    def decoded(picture, **options):
        picture.save(buffer := io.BytesIO(), "PNG", **options)
        return decode_picture(buffer.getvalue(), "x")[0].tolist()

    assert decoded(Image.fromarray(np.array([[0, 257 * 100, 65535]], dtype=np.uint16))) == [[[0, 100, 255]]]
    assert decoded(Image.fromarray(np.array([[[0, 0, 0, 0], [0, 0, 0, 255]]], dtype=np.uint8))) == [[[255, 0]]]
    turned = Image.Exif()
    turned[0x0112] = 6
    assert decoded(Image.fromarray(np.array([[1, 2]], dtype=np.uint8)), exif=turned) == [[[1], [2]]]


def test_items_are_coded_as_in_training():
    written = write_pictures("pets", ["a", "b"])
    trained = load("image_folder", path="pets")
    Path("new").mkdir()
    Image.fromarray(written["b/00001.png"].repeat(2, 0).repeat(2, 1)).save("new/large.bmp")
    Image.fromarray(noise(0, 5, 5)).save("new/grey.jpg")
    items = load("image_folder", "predict", path="new")
    assert items.adopt(trained.coding)
    assert (items.ids, items.classes, items.y) == (["grey.jpg", "large.bmp"], ["a", "b"], None)
    assert torch.equal(items.x[1], trained.x[trained.ids.index("b/00001.png")])
    write_pictures("other", ["b", "c"])
    with pytest.raises(InputError, match="class 'c'"):
        load("image_folder", path="other").adopt(trained.coding)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: Path("d/a/bad.png").write_text("<html>"), "bad.png is not an image"),
        (lambda: Path("d/a/cut.png").write_bytes(Path("d/a/00000.png").read_bytes()[:90]), "cut.png cannot be decoded"),
        (lambda: write_pictures("d", ["c"], shape=(4, 4)), "Set data.size"),
        (lambda: write_pictures("d", ["."]), "in no class folder"),
        (lambda: write_pictures("d", ["train/a", "test/a"]), "named after splits.*except a"),
        (lambda: shutil.rmtree("d/b"), "Every example has the class a"),
        (lambda: Path("d/cut.tar.gz").write_bytes(gzip.compress(bytes(2000))[:20]), "cannot be read"),
        (lambda: Path("d/x-images-idx3-ubyte").write_bytes(idx(noise(0, 2, 6, 8))[:-1]), "Is it whole"),
        (lambda: [shutil.rmtree(f"d/{name}") for name in "ab"], "holds no images"),
    ],
)
def test_bad_images_are_named(spoil, message):
    write_pictures("d", ["a", "b"])
    spoil()
    with pytest.raises(InputError, match=message):
        load("image_folder", path="d")


def test_mnist_with_and_without_its_training_pair():
    Path("m").mkdir()
    for name, count in (("t10k", 20), ("train", 30)):
        Path(f"m/{name}-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(noise(count, count, 4, 5))))
        Path(f"m/{name}-labels.idx1-ubyte").write_bytes(idx(np.arange(count, dtype=np.uint8) % 2 * 7))
        data = load("mnist", path="m")
        assert ("split at random" in data.facts.subset) == (name == "t10k")
    assert data.facts.sizes == {"train": 26, "val": 4, "test": 20}
    assert labels_of(data)["train#3"] == "7"
    assert (pixels_of(data, "t10k#3")[..., 0] == noise(20, 20, 4, 5)[3]).all()
    assert load("image_folder", path="m").facts.fingerprint == data.facts.fingerprint


@pytest.mark.parametrize(
    ("name", "folder", "files", "coarse"),
    [
        ("cifar10", "cifar-10-batches-bin", ("data_batch_1.bin", "test_batch.bin", "batches.meta.txt"), b""),
        ("cifar100", "cifar-100-binary", ("train.bin", "test.bin", "fine_label_names.txt"), b"\x09"),
    ],
)
def test_cifar_binary_release(name, folder, files, coarse):
    Path(folder).mkdir()
    for seed in (0, 1):
        records = (coarse + bytes([n % 2]) + image.tobytes() for n, image in enumerate(noise(seed, 20, 3, 32, 32)))
        Path(folder, files[seed]).write_bytes(b"".join(records))
    Path(folder, files[2]).write_text("apple\ntrain\n\n")
    unpacked = load(name, path=".")
    with tarfile.open(f"cifar-{name[5:]}-binary.tar.gz", "w:gz") as tar:
        tar.add(folder)
    data = load(name, path=".")
    assert data.facts.fingerprint == unpacked.facts.fingerprint
    assert (data.facts.sizes["test"], labels_of(data)[f"{folder}/{files[1]}#5"]) == (20, "train")
    assert (pixels_of(data, f"{folder}/{files[1]}#5") == noise(1, 20, 3, 32, 32)[5].transpose(1, 2, 0)).all()


def test_gtsrb_takes_test_classes_from_its_table():
    write_pictures("a", ["GTSRB/Training/00000", "GTSRB/Training/00012"], suffix="ppm")
    write_pictures("b", ["GTSRB/Final_Test/Images"], count=2, shape=(40, 37, 3), suffix="ppm")
    shutil.make_archive("GTSRB-Training_fixed", "zip", "a")
    shutil.make_archive("GTSRB_Final_Test_Images", "zip", "b")
    with zipfile.ZipFile("GTSRB_Final_Test_GT.zip", "w") as archive:
        archive.writestr("GT-final_test.csv", "Filename;Width;ClassId\n00001.ppm;37;0\n00000.ppm;37;12\n")
    data = load("gtsrb", path=".")
    assert (data.classes, data.input_shape, data.tensors("test")[1].tolist()) == (["0", "12"], (3, 32, 32), [1, 0])


def test_digits_and_limits():
    data = load("digits", limit__train=100, normalise="unit")
    assert (data.num_classes, data.input_shape, data.train_size()) == (10, (1, 8, 8), 100)
    assert (data.x.min(), data.x.max(), data.facts.subset) == (0, 1, None)


def test_local_copies_say_what_they_are(shared):
    mnist, cifar = load("mnist", size=14), load("cifar10", normalise="unit")
    assert mnist.y[:10].tolist() == [7, 2, 1, 0, 4, 1, 4, 9, 5, 9]
    assert "not the official release: it has 10,000 of 70,000" in mnist.facts.subset
    assert "12,000 of 60,000" in cifar.facts.subset
    assert (cifar.facts.sizes, cifar.classes[0]) == ({"train": 9000, "val": 1000, "test": 2000}, "airplane")
    assert_close(cifar.x.mean((0, 2, 3)), torch.tensor([0.494, 0.484, 0.448]), atol=1e-3, rtol=0)


@pytest.fixture
def patients():
    rows = range(40)
    return pd.DataFrame(
        {
            "ID": [f"{n:03}" for n in rows],
            "client": [f"ward {n % 3}" for n in rows],
            "dose": [None if n % 10 == 1 else 1000.25 + n for n in rows],
            "blood": [["A", "b", "B", "NA"][n % 4] for n in rows],
            "site": [n % 2 + 10 for n in rows],
            "label": ["ill" if n % 5 else "well" for n in rows],
        }
    )


def test_table_features(patients):
    patients.to_csv("p.csv")
    data = load("table_file", path="p.csv", categorical=["Site"])
    assert (data.coding.numeric, data.coding.with_gaps) == (["dose"], ["dose"])
    assert data.coding.categories == {"blood": ["", "a", "b"], "site": ["10", "11"]}
    mean = patients.dose[data.splits["train"].tolist()].mean()
    assert_close(
        data.denormalised(data.x[:2]), torch.tensor([[1000.25, 0, 0, 1, 0, 1, 0], [mean, 1, 0, 0, 1, 0, 1]]).float()
    )
    assert (data.ids[7], data.client_names[data.clients[7]], data.classes[data.y[5]]) == ("007", "ward 1", "well")
    patients.to_csv("german.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    patients.to_parquet("p.parquet")
    for path in ("german.csv", "p.parquet"):
        assert load("table_file", path=path, categorical=["site"]).facts.fingerprint == data.facts.fingerprint


def test_table_items_follow_the_training_columns(patients):
    patients.to_csv("p.csv", index=False)
    trained = load("table_file", path="p.csv")
    Path("new.csv").write_text("remark,site,Blood,dose\nx,10,a,1000.25\ny,,O,1\n")
    items = load("table_file", "predict", path="new.csv")
    assert items.adopt(trained.coding)
    assert torch.equal(items.x[0], trained.x[0])
    assert (items.ids, items.x[1, 1:].tolist()) == (["1", "2"], [0] * 5)
    Path("short.csv").write_text("site,blood\n10,a\n")
    with pytest.raises(InputError, match="no column 'dose'"):
        load("table_file", "predict", path="short.csv").adopt(trained.coding)


def test_table_splits_by_group(patients):
    patients.to_csv("p.csv", index=False)
    data = load("table_file", path="p.csv", split__group_column="client")
    assert sorted(data.clients[rows].unique().item() for rows in data.splits.values()) == [0, 1, 2]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"site": ["1O", *"1" * 39]}, {}, "line 2, column 'site': '1O' is not a number"),
        ({"site": "12 kg"}, {}, "'12 kg' is not a number"),
        ({"name": [f"p{n}" for n in range(40)]}, {}, "'name' is not numbers.*data.ignore"),
        ({"label": np.arange(40) / 7}, {}, "do not look like classes"),
        ({}, {"label_column": "outcome"}, "data.label_column=NAME"),
        ({}, {"client_column": "owner"}, "data.client_column=NAME"),
        ({}, {"categorical": ["sit"]}, "Did you mean site"),
        ({}, {"ignore": ["dose", "blood", "site"]}, "no column of features"),
    ],
)
def test_bad_tables_are_named(patients, change, options, message):
    patients.assign(**change).to_csv("p.csv", index=False)
    with pytest.raises(InputError, match=message):
        load("table_file", path="p.csv", **options)


def test_pictures_of_twelve_bits_share_one_scale_with_their_model():
    for folder, peak in (("all/dark", 1000), ("all/bright", 4095), ("held/dark", 900), ("held/bright", 1020)):
        Path(folder).mkdir(parents=True)
        for number in range(6):
            Image.fromarray(np.linspace(number, peak, 256).astype(np.uint16).reshape(16, 16)).save(
                f"{folder}/{number}.tif"
            )
    data = load("image_folder", path="all", test_path="held")
    assert sorted(set((data.denormalised(data.x) * 255).round().amax((1, 2, 3)).tolist())) == [56, 62, 64, 255]
    items = load("image_folder", "predict", path="held/dark")
    items.restore_fitted(data.fitted_state())
    assert pixels_of(items, "0.tif").max() == 56
    with pytest.raises(InputError, match=r"more than 10 bits hold\. Set data\.bits"):
        load("image_folder", path="all", bits=10)
    of_format_1 = {"coding": {key: value for key, value in data.coding.model_dump().items() if key != "bits"}}
    items.restore_fitted(of_format_1)
    assert pixels_of(items, "0.tif").max() == round(900 / 257)


def test_the_partitions_of_a_table_can_be_its_clients():
    table = pd.DataFrame({"x": np.arange(60.0), "label": ["ill", "well"] * 30, "client": ["h1", "h2", "h3"] * 20})
    table.to_parquet("wards", partition_cols=["client"])
    data = load("table_file", path="wards")
    assert (data.client_names, data.clients.bincount().tolist()) == (["h1", "h2", "h3"], [20] * 3)


def deep_png(colours):
    """Pillow writes no colours of 16 bits."""

    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = b"IHDR" + struct.pack(">IIBBBBB", len(colours), 1, 16, 2, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(b"\0" + np.array(colours, ">u2").tobytes())
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, pixels, b"IEND")))


def test_colours_of_twelve_bits_keep_their_levels():
    twelve = deep_png([[4095, 2048, 16], [0, 160, 1600]])
    assert decode_picture(twelve, "x")[0, :, 0].T.tolist() == [[255, 128, 1], [0, 10, 100]]
    assert decode_picture(twelve, "x", bits=16)[0, :, 0].T.tolist() == [[15, 8, 0], [0, 0, 6]]


def test_a_stack_of_pictures_is_not_cut_to_its_first():
    page = Image.fromarray(noise(0, 6, 8))
    page.save("stack.tif", save_all=True, append_images=[page])
    with pytest.raises(InputError, match="a stack of 2 pictures"):
        decode_picture(Path("stack.tif").read_bytes(), "x")
    page.save("preview.tif", save_all=True, append_images=[page.reduce(2)])
    assert decode_picture(Path("preview.tif").read_bytes(), "x")[0, 0].tolist() == noise(0, 6, 8).tolist()


def test_deep_colours_in_planes_are_not_read_as_noise():
    Image.fromarray(noise(0, 6, 8, 3)).save(saved := io.BytesIO(), "TIFF")
    planar = [struct.pack("<HHIH", 284, 3, 1, layout) for layout in (1, 2)]
    content = saved.getvalue().replace(*planar).replace(b"\x08\0" * 3, b"\x10\0" * 3, 1)
    with pytest.raises(InputError, match="in separate planes"):
        decode_picture(content, "x")


def test_a_saved_index_is_no_feature():
    table = pd.DataFrame({"x": np.arange(60) / 2, "label": ["a"] * 30 + ["b"] * 30})
    table.sample(50, random_state=0).reset_index().to_csv("own.csv", index=False)
    assert load("table_file", path="own.csv").coding.numeric == ["x"]
    table.assign(index=np.arange(60) % 5).to_csv("own.csv", index=False)
    assert load("table_file", path="own.csv").coding.numeric == ["x", "index"]
