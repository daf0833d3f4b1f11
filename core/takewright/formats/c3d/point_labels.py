"""What a C3D file's parameters say about its points' names: subjects' prefixes, and which points are computed."""

from takewright.formats.c3d.parameters import Parameters
from takewright.names import split_name

VIRTUAL_GROUP = "POINT:MODELED_MARKERS"
_QUANTITY_GROUPS = {"ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS"}


def declared_points(parameters: Parameters) -> tuple[set[str], set[str]]:
    """The labels that the file calls computed, and those of them that are no positions."""

    def members(groups: set[str]) -> set[str]:
        return {name for group in groups for name in parameters.texts(f"POINT:{group}") if name}

    listed = set(map(str.upper, parameters.texts("POINT:TYPE_GROUPS"))) - {"MARKERS", "LABELS"}
    return members({*listed, split_name(VIRTUAL_GROUP)[1]}), members(_QUANTITY_GROUPS)


def subjects_by_prefix(parameters: Parameters) -> dict[str, str]:
    """For the prefixes that do not end in a colon already, such as "Anna_"."""
    if not parameters.number("SUBJECTS:USES_PREFIXES"):
        return {}
    pairs = zip(parameters.texts("SUBJECTS:LABEL_PREFIXES"), parameters.texts("SUBJECTS:NAMES"), strict=False)
    return {prefix: subject for prefix, subject in pairs if prefix and subject and not prefix.endswith(":")}


def with_subject(label: str, subjects: dict[str, str]) -> str:
    """From the file's `Anna_LASI` to our `Anna:LASI`."""
    prefix = max(filter(label.startswith, subjects), key=len, default="")
    return f"{subjects[prefix]}:{label.removeprefix(prefix)}" if prefix and ":" not in label else label


def with_prefix(name: str, subjects: dict[str, str]) -> str:
    """The inverse of `with_subject`."""
    owner, marker = split_name(name)
    return next((prefix + marker for prefix, subject in subjects.items() if subject == owner), name)
