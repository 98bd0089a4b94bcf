import re

import pytest

from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.schema import build

CARDS = [
    "4539578763621486",
    "card4539578763621486x",
    "4539 5787 6362 1486",
    "number4539-5787-6362-1486x",
    "3782 822463 10005",
    "45395787 63621486",
    "6304 9850 2809 0561 515",
    "٤٥٣٩٥٧٨٧٦٣٦٢١٤٨٦",
    "４５３９ ５７８７ ６３６２ １４８６",
]
ORDINARY = "in 2019 2020 2021 2022 at 2024 01 15 10 30 00 call 077009001234 for 1500 2500 or 9850"


@pytest.mark.parametrize("extras", [False, True])
def test_no_part_of_a_card_number_is_in_a_snapshot_and_ordinary_numbers_are(extras):
    texts = [f"w{n} paid with {card} today" for card in CARDS for n in range(4)]
    texts += [f"w{n} {ORDINARY}" for n in range(4)]
    settings = {"tokenizer.phrases": extras, "tokenizer.stems": extras}
    settings |= {"stoplist.method": "none", "weights.method": "counts"}
    terms = Learner(build(ModelSettings, settings)).fit(texts, [None] * len(texts)).terms.tolist()
    numbers = {number for term in terms for number in re.findall(r"\d{2,}", term)}
    assert numbers == set(re.findall(r"\d+", ORDINARY))
    assert ("paid with" in terms) == ("2019 2020" in terms) == extras
    assert "9850 2809" not in terms
