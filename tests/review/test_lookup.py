from takewright.findings import Finding
from takewright.review.lookup import Lookup


def test_a_lookup_finds_what_a_full_search_does(rng):
    def draw(count):
        ends = zip(rng.integers(0, 3000, count).tolist(), rng.integers(1, 700, count).tolist(), strict=True)
        return [Finding("gap", "good", "", start, start + frames, ("C7",)) for start, frames in ends]

    known, wanted = draw(20), draw(300)
    expected = [next((one for one in known if problem.is_like(one)), None) for problem in wanted]
    assert [Lookup(known).find(problem) for problem in wanted] == expected and any(expected) and not all(expected)
