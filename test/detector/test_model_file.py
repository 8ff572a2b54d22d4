import io
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import rig, standing

from c4_core.errors import InputError
from c4_detector import Detector, archive, model_file


@pytest.mark.parametrize("name", model_file.SHIPPED)
def test_a_saved_model_detects_the_same(name, tmp_path):
    model_file.save(model_file.load(name), tmp_path / "copy.model")
    image = rig().frame(standing((3, 0))).image
    copy = Detector.load(tmp_path / "copy.model").detect(image, 0.0)
    np.testing.assert_array_equal(copy, Detector.load(name).detect(image, 0.0))


def test_the_shipped_models_total_under_ten_megabytes():
    assert sum(model_file.locate(name).stat().st_size for name in model_file.SHIPPED) < 10**7


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("c4", {"format_version": 99}, "format version is 99"),
        ("c4", {"kind": "other"}, "kind is other"),
        ("c4", {"linear_weights": np.zeros(5, np.int16)}, "linear_weights"),
        ("c4", {"linear_weights": np.full(6144, -32768, np.int16)}, "within"),
        ("c4", {"hik_table": np.zeros((0, 6144), np.int16)}, "hik_table"),
        ("c4", {"hik_bias": np.nan}, "out of range"),
        ("c4", {"window": (13, 9, 0)}, "blocks"),
        ("c4", {"calibration": np.array([{}, {}])}, "allow_pickle"),
        ("default", {"judge_size": (32, 4000)}, "crops"),
        ("default", {"judge_size": (48, 64)}, "one answer"),
        ("default", {"sifter_steps": [(0, 1)]}, "stride"),
        ("default", {"judge_weights_1": np.zeros((3, 3, 7, 32), np.float32)}, "does not fit"),
        ("default", {"judge_steps": [(1, 0)] * 33}, "more than 32"),
        (
            "default",
            {
                "judge_weights_0": np.zeros((3, 3, 3, 4096), np.float32),
                "judge_bias_0": np.zeros(4096, np.float32),
            },
            "too large",
        ),
        ("hhm", {"windows": [(16, 9)]}, "outside its window"),
        ("hhm", {"windows": [(16, 3200)]}, "patches a side"),
        ("hhm", {"ends_2": np.int32([4])}, "do not agree"),
        ("hhm", {"ends_2": np.int32([10**6]), "thresholds_2": np.float32([0])}, "share out"),
    ],
)
def test_a_wrong_array_is_named(name, change, cause, tmp_path):
    np.savez(tmp_path / "bad.npz", **dict(np.load(model_file.locate(name))) | change)
    with pytest.raises(InputError, match=cause):
        Detector.load(tmp_path / "bad.npz")


@given(st.floats(0, 0.99))
def test_a_file_that_is_cut_short_is_refused(tmp_path, share):
    whole = model_file.locate("c4").read_bytes()
    (tmp_path / "cut.npz").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(InputError, match="not a usable model"):
        Detector.load(tmp_path / "cut.npz")


def damaged(array, rng):
    """The array with wrong values, a wrong shape or a wrong type."""
    values = array.reshape(-1).copy()
    some = rng.integers(len(values), size=rng.choice([1, 3, len(values)]))
    damage = rng.integers(8) if array.dtype.kind != "U" else 0
    with np.errstate(all="ignore"):
        if damage == 0:
            kinds = ["i1", "u8", ">i4", "f2", "f8", "c8", "?", "m8[s]", "U3", "V4"]
            return np.ones(array.shape).astype("i4").astype(rng.choice(kinds))
        if damage == 1:
            return np.resize(array, [rng.choice([0, 1, n - 1, n, n, n + 1]) for n in array.shape])
        if damage == 2:
            return [array.T, array[None], np.asfortranarray(array), values][rng.integers(4)]
        if damage in (3, 4):
            values[some] += rng.integers(-3, 4, len(some)).astype(array.dtype)
        elif damage == 5:
            values[some] = rng.permutation(values[some])
        else:
            extremes = [0, -1, 100, 4095, 32767, -32768, 1e9, -1e9, 2**31, np.inf, np.nan]
            values[some] = np.array(rng.choice(extremes)).astype(array.dtype)
    return values.reshape(array.shape)


def runs_or_is_refused(path):
    try:
        detector = Detector.load(path, min_height=80)
    except InputError:
        return False
    image = rig().frame(standing((5, 0))).image[130:340, 230:400]
    people = detector.detect(image, 0.0, np.array([[60, 20, 60, 170]]), (0, 0.5))
    assert ((people >= 0) & (people <= (170, 210, 170, 210, 1))).all()
    return True


@pytest.mark.parametrize("name", model_file.SHIPPED)
def test_damaged_arrays_are_refused_or_run_cleanly(name, tmp_path):
    rng, arrays = np.random.default_rng(0), dict(np.load(model_file.locate(name)))
    arrays.pop("memory", None)
    ran = []
    for key in np.resize(rng.permutation(list(arrays)), 120):
        np.savez(tmp_path / "bad.npz", **arrays | {key: damaged(arrays[key], rng)})
        ran.append(runs_or_is_refused(tmp_path / "bad.npz"))
    assert 0.1 < np.mean(ran) < 0.9


@settings(max_examples=150)
@given(st.integers(0, 2**31).map(np.random.default_rng), st.booleans())
def test_damaged_bytes_are_refused_or_run_cleanly(tmp_path, rng, in_a_header):
    content = bytearray(model_file.locate("hhm").read_bytes())
    if in_a_header:  # and with a checksum to match
        with zipfile.ZipFile(io.BytesIO(content)) as whole:
            entries = {name: bytearray(whole.read(name)) for name in whole.namelist()}
        entries[rng.choice(list(entries))][rng.integers(80)] = rng.choice(list(b"(,'9-\0"))
        write_zip(tmp_path / "bad.npz", entries)
    else:
        content[-rng.integers(1, 2000)] = rng.integers(256)
        (tmp_path / "bad.npz").write_bytes(content)
    runs_or_is_refused(tmp_path / "bad.npz")


def write_zip(path, entries, packing=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", packing, compresslevel=1) as file:
        for name, content in entries.items():
            file.writestr(name, content)


def header(kind, *shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": kind, "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


@pytest.mark.parametrize(
    ("entries", "packing", "cause"),
    [
        (lambda: {"a": bytes(archive.MAX_BYTES + 1)}, zipfile.ZIP_DEFLATED, "more than 64 MB"),
        (lambda: dict.fromkeys(map(str, range(1001)), b""), zipfile.ZIP_STORED, "1000 arrays"),
        (lambda: {"a": b""}, zipfile.ZIP_BZIP2, "as NumPy packs"),
        (lambda: {"format_version.npy": header("<i8", 10**10)}, zipfile.ZIP_STORED, "claims more"),
        (lambda: {"format_version.npy": header("|V0", 10**15)}, zipfile.ZIP_STORED, "claims more"),
    ],
)
def test_an_archive_that_would_be_costly_to_unpack_is_refused(entries, packing, cause, tmp_path):
    write_zip(tmp_path / "big.npz", entries(), packing)
    with pytest.raises(InputError, match=cause):
        Detector.load(tmp_path / "big.npz")


@pytest.mark.parametrize(("name", "megabytes"), [("big.npz", 64), ("big.onnx", 512)])
def test_a_file_over_the_limit_is_refused_unread(name, megabytes, tmp_path):
    if name.endswith(".onnx"):
        pytest.importorskip("onnxruntime")
    with (tmp_path / name).open("wb") as file:
        file.truncate(megabytes * 2**20 + 1)
    with pytest.raises(InputError, match=f"larger than {megabytes} MB"):
        Detector.load(tmp_path / name)
