"""One result to make, and the labels that name it."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from grisea.io.bids import joined
from grisea.io.table import Row


@dataclass(frozen=True)
class Task:
    """One result to make."""

    person: str  # whole, also where a folder's name has an underscore, which ends an entity
    session: str | None
    entities: dict[str, str]
    files: dict[str, Path]  # by sequence or mask; or by echo, from "echo-2" on
    problem: str | None = None  # why it cannot be run
    facts: Row = field(default_factory=dict)  # its row's other columns

    @property
    def name(self) -> str:
        return joined(self.entities)

    def label(self, key: str) -> str | None:
        """Of "sub" or "ses", as it is compared with what users type."""
        text = self.person if key == "sub" else self.session
        return text and label(text, key)


def label(text: str, key: str) -> str:
    """Only what BIDS allows in a name. Accents go, and other scripts are spelled in Punycode."""
    bare = re.sub(rf"(?i)^{key}-|(?<=\d)\.0$", "", text)
    letters = re.sub(r"[^\w+]|_", "", unicodedata.normalize("NFKD", bare))
    return letters.encode("punycode").decode().replace("-", "")
