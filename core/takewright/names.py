"""The names of markers and subjects: one spelling for each, and the `Subject:marker` form."""

import re
import unicodedata

# What capture software calls a track that nobody has labelled: a stock word or none, and then numbers.
_ANONYMOUS = re.compile(
    r"""
    ( (un(lab|nam|id|kn|ass)[a-z]*|no[\W_]?name|anon[a-z]*|new|raw|ghost|marker|mkr?|point|pt|track(let)?|traj[a-z]*
      |channel|ch|column|col|id|[mu]) [\W_]*+ ){0,2}
    [\W\d_]*+
    | unlabell?ed[\W_]*[\da-f]*  # Motive may follow the word with a hexadecimal ID
    """,
    re.IGNORECASE | re.VERBOSE,
)


def tidy_name(text: str) -> str:
    """Trimmed, and with accents joined to their letters, which macOS keeps apart."""
    # JSON can spell half a surrogate pair, which could never be written again.
    return unicodedata.normalize("NFC", text.encode("utf-8", "replace").decode().replace("\0", "")).strip()


def split_name(name: str) -> tuple[str, str]:
    """The subject, which is empty if there is none, and the rest."""
    subject, _, rest = name.rpartition(":")
    return subject, rest


def join_name(subject: str, rest: str) -> str:
    return f"{subject}:{rest}" if subject else rest


def is_anonymous(name: str) -> bool:
    """Whether software made the name up, as in `*12`, `M017`, `Track 17` or `Unlabeled_3`. It may have a subject."""
    rest = split_name(name)[1].strip()
    return name.startswith("*") or rest.startswith("*") or bool(_ANONYMOUS.fullmatch(rest))


def is_stock_name(name: str) -> bool:
    """Whether an actor's name is empty or only a number, as `Actor1` is, which is another person in each take."""
    return bool(re.fullmatch(r"(Actor\d+)?", name))
