"""The default method's constants as one value, and the record of how the tuner chose it."""

from msgspec import Struct


class Recipe(Struct, frozen=True):
    """The defaults are a careful start. docs/accuracy.md measures what each field adds."""

    # The tuner moves these six.
    scale: float = 1.0  # The mean value of the terms of a document of the usual length.
    sharpness: float = 0.77  # The power to which weights are raised. 0 gives plain counts.
    support: float = 0.12  # A power of a term's labelled documents: above 0, rare ones weigh less.
    lead: float = 0.7  # How much more a document's first term weighs than its last.
    cut: float = 0.1  # Words with a lower height are stopped.
    trim: float = 350.0  # The lower, the more of a document's weak terms go. 0 keeps them all.

    taper: float = 0.28  # The mean value falls with this power of a document's number of terms.
    doubt: float = 1.15  # The height granted to a term that no labelled document holds.
    floor: float = 0.33  # The worth of a term that is evenly spread.
    smoothing: float = 2.2  # Added to both sides of the ratio that gives a height.
    balance: float = 0.7  # How far the weights treat the classes as if they had equally much text.
    topicality: float = 0.4  # The power of a term's rarity, and of how much it recurs.
    prior: float = 5.0  # The most labelled documents that unlabelled ones can count as.
    phrase: float = 0.65  # A phrase's share of a word's weight, as it repeats what they said.
    phrase_cut: float = 0.4


class Tuning(Struct, frozen=True):
    """A snapshot carries this, so every replica can show it and a new learner resumes from it."""

    recipe: Recipe = Recipe()
    classifier: str = "none"  # Whom it was tuned for.
    reason: str = "the recipe is fixed"
    documents: int = 0  # How many were last scored.
    accuracy: dict[str, tuple[float, float]] = {}  # On the emitted features, and on the baseline's.
