"""Where the DICOM files are that a path stands for."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from grisea.errors import InputError
from grisea.io.drafts import writing
from grisea.io.limits import check_archive
from grisea.io.stored import reading

DEEPEST = 9  # as far as dcm2niix searches


@dataclass(frozen=True)
class Files:
    folder: Path
    depth: int  # levels of subfolders that belong to it
    scratch: Path  # an empty folder that lasts as long as this one
    member: Path | None = None  # the one file that was named, which stands for its series


@contextmanager
def locate(path: Path) -> Iterator[Files]:
    with writing("the temporary folder (TMPDIR)"):
        temporary = TemporaryDirectory(prefix="grisea-", ignore_cleanup_errors=True)
    with temporary:
        scratch = Path(temporary.name)
        if path.is_dir():
            yield Files(path, DEEPEST, scratch)
        elif path.name.upper() == "DICOMDIR":
            yield Files(path.parent, DEEPEST, scratch)
        elif path.suffix.lower() == ".zip":
            _unpack(path, scratch / "zip")
            (scratch / "work").mkdir()
            yield Files(scratch / "zip", 0, scratch / "work")
        else:
            yield Files(path.parent, 0, scratch, path)


def _unpack(path: Path, folder: Path) -> None:
    """Members get numbers for names, so that no path in the archive can lead anywhere."""
    with reading(path.name), zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        unpacked_bytes = sum(member.file_size for member in members)
        check_archive(len(members), unpacked_bytes, path.stat().st_size, path.name)
        if any(member.flag_bits & 1 for member in members):
            raise InputError(f"{path.name} has a password. Unpack it, and give the folder.")
        with writing(folder.parent):
            folder.mkdir()
            for number, member in enumerate(members):
                with archive.open(member) as packed, (folder / f"{number}.dcm").open("wb") as file:
                    shutil.copyfileobj(packed, file)
