"""Which of the given sequences the published methods work on."""

from collections.abc import Collection

from grisea.errors import InputError

PREFERRED = ("flair", "t1c", "t2", "pd", "t2star", "t1")  # by how well a tumour stands out
# What may stand for each of the three features of fcm-rules, best first.
ROLES = {"T1": ("t1c", "t1", "flair"), "PD": ("pd", "flair", "t2", "t1c"), "T2": ("t2",)}


def sequence_for(names: Collection[str]) -> str:
    return next(name for name in PREFERRED if name in names)


def roles_for(names: Collection[str]) -> dict[str, str]:
    roles = {role: next((n for n in fit if n in names), "") for role, fit in ROLES.items()}
    if not (roles["T1"] and roles["PD"]):
        raise InputError(
            "fcm-rules needs a T1 with contrast agent or a FLAIR, or else a T1 with a PD or T2. "
            "Add one, or choose another method."
        )
    return {role: n for role, n in roles.items() if n and (role != "T2" or n != roles["PD"])}
