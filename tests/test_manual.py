import re
from pathlib import Path

import nibabel as nib
import pytest
from gliomas import volumes
from necks import neck

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, image in volumes("t1", "flair", stripped=False).items():
        nib.save(image, f"{name}.nii.gz")
    for number in (1, 2):
        nib.save(neck(seed=number)[0], f"neck{number}.nii.gz")
    names = {}
    for block in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"), re.S
    ):
        exec(block, names)
    assert (tmp_path / "out" / "dseg.nii.gz").exists()
    assert names["tumor"].found
    assert 50 < names["cord"].means[0]["cord_mm2"] < 110


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{path}#{anchor}"
