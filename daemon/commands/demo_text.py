"""Generated news for the demo: three desks whose stories change midway."""

import random
from collections.abc import Iterator

_FUNCTION_WORDS = (
    "the of and to a in that is was for on it with as said at by from has have be will an but "
    "this they we not are more after been would about than when which also"
)
_FILLER = (
    "report week people year group plan official statement city country today monday friday "
    "number part time news latest public local national source meeting update comment"
)
# In each half, the other half's story words are small talk that every desk uses alike.
_STORIES = {
    "sport": (
        "goal striker league penalty keeper transfer derby offside midfield stadium",
        "serve racket wimbledon tiebreak baseline volley deuce umpire seed lawn",
    ),
    "money": (
        "inflation rates mortgage bonds treasury lender yields deficit wages pension",
        "bitcoin wallet token mining exchange ledger startup venture crash hype",
    ),
    "science": (
        "vaccine virus trial immune dose clinic antibody variant genome patient",
        "rocket orbit lunar telescope launch probe comet galaxy crater booster",
    ),
}
_SMALL_TALK = 4  # So many of a story's words are in the air when it is not running.


def generated(count: int, seed: int = 0) -> Iterator[dict[str, str]]:
    rng = random.Random(seed)
    function_words = _FUNCTION_WORDS.split()
    zipf = [1 / rank for rank in range(1, len(function_words) + 1)]
    for number in range(count):
        half = int(number >= count // 2)
        running = {desk: halves[half].split() for desk, halves in _STORIES.items()}
        chatter = _FILLER.split()
        for halves in _STORIES.values():
            chatter += halves[1 - half].split()[:_SMALL_TALK]

        label = rng.choice(list(running))
        words = rng.choices(function_words, zipf, k=rng.randint(15, 40))
        for word in rng.sample(chatter, 6):
            words += [word] * rng.randint(1, 4)  # A word that comes up tends to come up again.
        for _ in range(rng.randint(2, 6)):
            words.append(
                rng.choice(running[label if rng.random() < 0.7 else rng.choice([*running])])
            )
        rng.shuffle(words)
        yield {"label": label, "text": " ".join(words).capitalize() + "."}
