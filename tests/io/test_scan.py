import gzip
import hashlib
import itertools
import os
import sys

import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal

from grisea import InputError
from grisea.io.scan import read_labels, read_mask, read_scan, read_volumes
from grisea.io.write import write_image

RAS_AFFINE = np.array([[4, 0, 0, -10], [0, 2, 0, 14], [0, 0, 3, 30], [0, 0, 0, 1]])


def in_ras(voxels):
    return voxels.transpose(2, 0, 1)[::-1, ::-1]


def warned(scan):
    return [warning.name for warning in scan.warnings]


@pytest.fixture
def check(voxels):
    def assert_right(scan, warnings=()):
        assert scan.image.data.dtype == np.float32 and scan.image.data.flags.c_contiguous
        assert_array_equal(scan.image.data, in_ras(voxels))
        assert_allclose(scan.image.affine, RAS_AFFINE, atol=1e-4)
        assert warned(scan) == list(warnings)

    return assert_right


@pytest.fixture
def rewritten(tmp_path):
    def rewrite(scan):
        write_image(scan.restore(scan.image.data), tmp_path / "again.nii.gz")
        return nib.load(tmp_path / "again.nii.gz")

    return rewrite


def test_a_clean_file(saved, check):
    path = saved(name="Zoë's <b>scan 1.nii.gz")
    scan = read_scan(str(path))
    check(scan)
    assert (scan.name, scan.sha256) == (path.name, hashlib.sha256(path.read_bytes()).hexdigest())
    assert scan.oriented and scan.has_mm and not scan.is_picture and scan.image.missing is None


def test_every_axis_order_and_flip(voxels, affine, check):
    for order in itertools.permutations(range(3)):
        for flips in itertools.product((1, -1), repeat=3):
            image = nib.Nifti1Image(voxels, affine).as_reoriented(np.column_stack([order, flips]))
            scan = read_scan(image)
            check(scan)
            restored = scan.restore(scan.image.data)
            assert_array_equal(restored.dataobj, image.dataobj)
            assert_allclose(restored.affine, image.affine)
            assert np.shares_memory(restored.dataobj, scan.image.data)


def test_oblique_sheared_and_far_off(saved, voxels, affine, rewritten):
    moved = np.array([[0.9, -0.3, 0.02, 900], [0.3, 0.9, 0, -2000], [0, 0, 1, 5], [0, 0, 0, 1]])
    path = saved(nib.Nifti1Image(voxels, moved @ affine))
    scan = read_scan(path)
    assert_allclose(scan.image.affine, moved @ RAS_AFFINE, atol=1e-3)
    assert_array_equal(rewritten(scan).affine, nib.load(path).affine)


@pytest.mark.parametrize(("unit", "mm"), [("meter", 1000), ("micron", 0.001)])
def test_other_units(saved, voxels, affine, check, rewritten, unit, mm):
    image = nib.Nifti1Image(voxels, np.diag([1 / mm, 1 / mm, 1 / mm, 1]) @ affine)
    image.header.set_xyzt_units(unit)
    scan = read_scan(saved(image))
    check(scan)
    assert rewritten(scan).header.get_xyzt_units()[0] == unit
    assert_allclose(rewritten(scan).affine, image.affine, rtol=1e-6)


def test_an_absurd_unit(saved, voxels, affine, check):
    image = nib.Nifti1Image(voxels, affine)
    image.header.set_xyzt_units("meter")
    check(read_scan(saved(image)), ["units-ignored"])


@pytest.mark.parametrize(
    ("codes", "warnings"), [((1, 0), []), ((0, 4), []), ((1, 2), ["qform-sform-differ"])]
)
def test_qform_and_sform_are_both_kept(saved, voxels, affine, check, rewritten, codes, warnings):
    image = nib.Nifti1Image(voxels, affine)
    image.set_qform(np.diag([2, 3, 4, 1]) if codes[1] else affine, codes[0])
    image.set_sform(affine if codes[1] else np.eye(4), codes[1])
    scan = read_scan(saved(image))
    check(scan, warnings)
    header = rewritten(scan).header
    assert (header["qform_code"], header["sform_code"]) == codes
    assert_array_equal(header.get_qform(), image.header.get_qform())
    assert_array_equal(header.get_sform(), image.header.get_sform())


@pytest.mark.parametrize(
    ("kind", "name"), [(nib.AnalyzeImage, "a.img"), (nib.Nifti1Image, "a.nii")]
)
def test_no_orientation(saved, voxels, rewritten, kind, name):
    image = kind(voxels, None)
    image.header.set_zooms((2, 3, 4))
    path = saved(image, name)
    scan = read_scan(path)
    assert not scan.oriented and warned(scan) == ["no-orientation"]
    again = rewritten(scan)
    assert again.header["qform_code"] == again.header["sform_code"] == 0
    assert_array_equal(again.affine, nib.load(path).affine)
    assert_array_equal(again.dataobj, voxels)


def test_restore_carries_no_text_and_no_scale(saved, voxels, affine):
    image = nib.Nifti1Image(voxels / 7, affine, dtype=np.int16)
    for field in ("descrip", "aux_file", "db_name", "intent_name"):
        image.header[field] = "Doe"
    image.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"Doe"))
    scan = read_scan(saved(image))
    assert_allclose(scan.image.data, in_ras(voxels) / 7, atol=1e-3)
    restored = scan.restore(scan.image.data > 3)
    assert b"Doe" not in restored.to_bytes()
    assert restored.get_data_dtype() == np.uint8
    assert restored.header.get_slope_inter() == (None, None)
    with pytest.raises(ValueError, match="not on the scan's grid"):
        scan.restore(voxels)


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (nib.Nifti1Image, "A.NII.GZ"),
        (nib.Nifti1Image, "a.nii.bz2"),
        (nib.Nifti2Image, "a.nii.gz"),
        (nib.Nifti1Pair, "a.hdr"),
        (nib.Nifti1Pair, "a.img.gz"),
        (nib.Spm2AnalyzeImage, "a.img"),
        (nib.MGHImage, "a.mgz"),
    ],
)
def test_nibabel_containers(saved, voxels, affine, check, rewritten, kind, name):
    scan = read_scan(saved(kind(voxels, affine), name))
    check(scan)
    assert_allclose(rewritten(scan).affine, affine, atol=1e-4)


@pytest.mark.parametrize("suffix", ["nrrd", "nhdr", "mha", "mhd"])
@pytest.mark.parametrize("shape", [(4, 5, 6), (4, 5, 6, 2)])
def test_containers_written_by_itk(saved, voxels, tmp_path, check, suffix, shape):
    data = voxels if len(shape) == 3 else np.stack([-voxels, voxels], axis=3)
    sitk.WriteImage(sitk.ReadImage(saved(data)), tmp_path / f"é.{suffix}", useCompression=True)
    unnamed_space = len(shape) == 4 and suffix.startswith("n")
    check(read_scan(tmp_path / f"é.{suffix}", volume=1), ["no-orientation"] * unnamed_space)


@pytest.mark.parametrize("suffix", ["nrrd", "mha"])
def test_two_dimensions_are_one_slice(voxels, tmp_path, suffix):
    image = sitk.GetImageFromArray(voxels[0])
    image.SetSpacing((2, 3))
    sitk.WriteImage(image, tmp_path / f"a.{suffix}")
    scan = read_scan(tmp_path / f"a.{suffix}")
    assert (scan.image.shape, list(scan.image.voxel_mm)) == ((6, 5, 1), [2, 3, 1])
    assert not scan.oriented


def test_nrrd_in_ras_with_its_volumes_first(voxels, affine, tmp_path, check):
    header = {
        "space": "right-anterior-superior",
        "space directions": [[np.nan] * 3, *affine[:3, :3].T],
        "space origin": affine[:3, 3],
    }
    nrrd.write(str(tmp_path / "a.nrrd"), np.stack([-voxels, voxels]), header)
    check(read_scan(tmp_path / "a.nrrd", volume=1))


def test_a_missing_extra_gives_its_install_command(tmp_path, monkeypatch):
    (tmp_path / "a.mha").write_text("NDims = 3")
    (tmp_path / "a.mnc").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(1000))
    monkeypatch.setitem(sys.modules, "SimpleITK", None)
    monkeypatch.setitem(sys.modules, "h5py", None)
    for name in ("a.mha", "a.mnc"):
        with pytest.raises(InputError, match=r"pip install 'grisea\[formats\]'"):
            read_scan(tmp_path / name)


@pytest.mark.parametrize("dtype", ["u1", "i1", ">i2", "u4", "i8", ">f4", "f8"])
def test_any_data_type(saved, voxels, affine, check, dtype):
    header = nib.Nifti1Header(endianness=">" if ">" in dtype else "<")
    check(read_scan(saved(nib.Nifti1Image(voxels, affine, header, dtype=np.dtype(dtype)))))


def test_trailing_axes_of_one(saved, voxels, check):
    check(read_scan(saved(voxels[..., None, None])))
    assert read_scan(saved(voxels[..., 0])).image.shape == (1, 4, 5)


def test_real_4d(saved, voxels, check):
    path = saved(np.stack([-voxels, voxels, 2 * voxels], axis=3))
    check(read_scan(path, volume=1))
    assert [scan.image.data.sum() / voxels.sum() for scan in read_volumes(path)] == [-1, 1, 2]
    for volume in (None, 3, -1):
        with pytest.raises(InputError, match=r"4 x 5 x 6 x 3.*--volume"):
            read_scan(path, volume=volume)


def test_nan_and_infinity_are_missing(voxels):
    data = voxels.astype(float)
    data[0, 0, 1:5] = np.nan, np.inf, -np.inf, 1e300
    image = read_scan(nib.Nifti1Image(data, np.eye(4))).image
    assert np.flatnonzero(image.missing).tolist() == [1, 2, 3, 4]
    assert not image.data[image.missing].any()
    assert np.isnan(data[0, 0, 1])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.full((4, 4, 4), 7.0), "every voxel is 7"),
        (np.full((4, 4, 4), np.nan), "every voxel is NaN"),
        (np.array([[[np.nan, 7, 7]]]), "every voxel is 7"),
        (np.zeros((4, 0, 4)), "no voxels"),
        (np.ones((4, 4, 4), np.complex64), "complex"),
        (np.ones((4, 4, 4), [(color, "u1") for color in "RGB"]), "colors"),
    ],
)
def test_unusable_voxels(saved, data, cause):
    with pytest.raises(InputError, match=rf"scan\.nii\.gz.*{cause}"):
        read_scan(saved(data))


@pytest.mark.parametrize("row", [(0, 0, 0, 0), (0, 1, 0, 0), (np.nan, 0, 0, 0)])
def test_a_singular_affine(saved, voxels, row):
    image = nib.Nifti1Image(voxels, None)
    image.header.set_sform(np.eye(4), 1)
    image.header["srow_x"] = row
    with pytest.raises(InputError, match="singular"):
        read_scan(saved(image))


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.mgz", "a.nrrd", "a.mha"])
@pytest.mark.parametrize("kept", [0, 0.1, 0.8])
def test_empty_or_truncated(saved, tmp_path, name, kept):
    path = saved(np.random.default_rng(0).random((9, 9, 9), np.float32))
    if name == "a.mgz":
        nib.save(nib.load(path), tmp_path / name)
    else:
        sitk.WriteImage(sitk.ReadImage(path), tmp_path / name)
    os.truncate(tmp_path / name, int(kept * (tmp_path / name).stat().st_size))
    with pytest.raises(InputError, match=f"{name} is (empty|truncated|damaged)"):
        read_scan(tmp_path / name)


def test_a_changed_byte_is_noticed(tmp_path):
    image = nib.Nifti1Image(np.random.default_rng(0).random((40, 40, 40)), np.eye(4))
    content = bytearray(gzip.compress(image.to_bytes(), compresslevel=0))
    content[-100] ^= 1
    (tmp_path / "a.nii.gz").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_scan(tmp_path / "a.nii.gz")


def test_what_is_no_file(tmp_path, voxels):
    with pytest.raises(InputError, match="does not exist"):
        read_scan(tmp_path / "absent.nii")
    with pytest.raises(InputError, match="nibabel image"):
        read_scan(voxels)


@pytest.mark.parametrize(("side", "cause"), [(1025, "the limit is"), (1024, "truncated")])
def test_a_nifti_header_that_claims_too_much(tmp_path, side, cause):
    header = nib.Nifti1Header()
    header.set_data_shape((1024, 1024, side))
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(1000)))
    with pytest.raises(InputError, match=cause):
        read_scan(tmp_path / "a.nii.gz")


def test_other_headers_that_claim_too_much(tmp_path):
    headers = {
        "a.nrrd": "NRRD0004\ntype: float\ndimension: 3\nsizes: 9000 9000 9000\nencoding: raw\n\n",
        "a.mha": "ObjectType = Image\nNDims = 3\nDimSize = 9000 9000 9000\n"
        "ElementType = MET_FLOAT\nElementDataFile = LOCAL\n",
    }
    for name, text in headers.items():
        (tmp_path / name).write_text(text)
        with pytest.raises(InputError, match="claims 9000 x 9000 x 9000"):
            read_scan(tmp_path / name)


@pytest.mark.parametrize(
    "values",
    [
        (0, 0, 1, 1),
        (0, 0, 255, 255),
        (0, 3, 250, 255),
        (0.01, 0.4, 0.6, 0.988),
        (np.nan, 0, 1, 7),
        (0, 0, 0.988, 2.02),
        (0, 0, 0.988, 7.14),
        (0, 0, 41, 255),
    ],
)
def test_masks(values):
    mask = read_mask(nib.Nifti1Image(np.reshape(values, (4, 1, 1)).astype(float), np.eye(4)))
    assert mask.data.dtype == bool
    assert mask.data.ravel().tolist() == [False, False, True, True]


@pytest.mark.parametrize("value", [0, 1])
def test_a_mask_may_be_constant(saved, value):
    assert (read_mask(saved(np.full((3, 3, 3), value, np.uint8))).data == value).all()


def test_labels_are_rounded():
    labels = read_labels(nib.Nifti1Image(np.array([[[0, 0.988, 2.02, 1035]]]), np.eye(4)))
    assert labels.data.dtype.kind == "i"
    assert labels.data.ravel().tolist() == [0, 1, 2, 1035]
