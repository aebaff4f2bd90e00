import shutil

import nibabel as nib
import pytest

import grisea
from grisea.brain.phantom import simulate


@pytest.fixture(scope="session")
def put():
    """Write a file of a BIDS folder: a small head in the given sequence, or else junk."""
    phantom = simulate(3.0)

    def write(root, name, sequence=None, noise=0.025):
        folders = [part for part in name.split("_") if part.startswith(("sub-", "ses-"))]
        path = root.joinpath(*folders, "anat", name if "." in name else f"{name}.nii.gz")
        path.parent.mkdir(parents=True, exist_ok=True)
        if sequence:
            nib.Nifti1Image(phantom.scan(sequence, noise).data, phantom.affine).to_filename(path)
        else:
            path.write_text("junk")
        return path

    return write


@pytest.fixture(scope="session")
def finished(put, tmp_path_factory):
    """A folder with `raw`, a BIDS study, and `out`, its results. Not to be changed."""
    folder = tmp_path_factory.mktemp("cohort")
    raw = folder / "raw"
    put(raw, "sub-1_ses-pre_run-1_T1w", "t1")
    put(raw, "sub-1_ses-pre_run-2_T1w", "t1", 0.03)
    put(raw, "sub-1_ses-pre_FLAIR", "flair")
    put(raw, "sub-1_ses-post_T1w", "t1", 0.035)
    put(raw, "sub-1_ses-post_ce-gad_T1w", "t1")
    put(raw, "sub-2_ses-pre_T1w")
    (raw / "participants.tsv").write_text("participant_id\tage\tstatus\nsub-1\t70\t=<b>\n")
    (raw / "T1w.json").write_text('{"Manufacturer": "GE", "MagneticFieldStrength": 3}')
    result = grisea.run_participants(raw, folder / "out", nprocs=1)
    assert (len(result.done), list(result.failed)) == (3, ["sub-2_ses-pre"])
    return folder


@pytest.fixture
def study(finished, tmp_path):
    """A copy of both folders."""
    return tuple(shutil.copytree(finished / name, tmp_path / name) for name in ("raw", "out"))
