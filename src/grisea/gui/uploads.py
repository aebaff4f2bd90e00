"""Files that were dropped on the page. Each drop has a folder of its own."""

from dataclasses import dataclass, field
from pathlib import Path, PurePath
from threading import Lock
from typing import BinaryIO

from grisea.errors import InputError

MAX_BYTES, MAX_FILES = 2**33, 100_000  # in all, until the page is quit
TOO_MUCH = (
    f"Uploads are limited to {MAX_BYTES // 2**30} GiB and {MAX_FILES:,} files in all. "
    "Start grisea gui with the folder instead, which copies nothing."
)
CHUNK = 2**20


@dataclass
class Uploads:
    folder: Path
    _bytes: int = 0
    _files: int = 0
    _lock: Lock = field(default_factory=Lock)

    def drop(self, key: str) -> Path:
        return self.folder / key / "dropped-files"  # a name that messages and reports may show

    def check_room(self, size: int, files: int) -> None:
        if size < 0 or self._bytes + size > MAX_BYTES or self._files + files > MAX_FILES:
            raise InputError(TOO_MUCH)

    def receive(self, key: str, name: str, stream: BinaryIO, size: int) -> None:
        from grisea.io.drafts import replacing

        relative = PurePath(name)
        if relative.anchor or not relative.name or ".." in relative.parts or "\0" in name:
            raise InputError(f"{name!r} is no name for an upload. Rename the file.")
        with self._lock:
            self.check_room(size, 1)
            self._bytes, self._files = self._bytes + size, self._files + 1
        with replacing(self.drop(key) / relative) as draft, draft.open("wb") as file:
            while size:
                if not (chunk := stream.read(min(size, CHUNK))):
                    raise InputError(f"The upload of {name} broke off. Drop it again.")
                size -= file.write(chunk)
