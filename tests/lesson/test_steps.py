import pytest

from explorer.lesson.steps import STEPS
from explorer.lesson.terms import TERMS, pieces


def test_every_term_is_used_and_explained():
    texts = [text for step in STEPS for text in step.words()]
    found = [piece for text in texts for piece in pieces(text)]
    assert {piece["meaning"] for piece in found if "meaning" in piece} == set(TERMS.values())
    assert not any(set("[]|{}") & set(piece["text"]) for piece in found)


@pytest.mark.parametrize(
    ("number", "said"),
    [
        (1, "Only 36 of its 256 cells"),
        (1, "are Brownies and Trifle"),
        (4, "degrees 2 and 2, so their edge weighs 0.5"),
        (4, "(0.5, 1)"),
        (5, "0.5 comes back through her dishes, so she ends at 0.375"),  # a quarter of 1 + ¼ + ¼
        (6, "is 0.69 when the two tie, and 0.31"),
        (7, "256 numbers"),
    ],
)
def test_its_numbers_are_those_worked_by_hand(number, said):
    assert said in " ".join(STEPS[number - 1].words())
