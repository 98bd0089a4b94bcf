"""`termsieve demo`: generated text through the real filter and learner, into a river classifier."""

import json
import random
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.table import Table
from river.naive_bayes import MultinomialNB

from termsieve.connectors.formats.records import Decoder
from termsieve.daemon.config import load_config
from termsieve.daemon.filter.filter import Filter
from termsieve.models.learner import Learner
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.window.observations import Observations

DOCUMENTS, WINDOW, PERIOD = 8000, 1000, 1000
Features = dict[str, float]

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


def demo() -> None:
    console = Console(highlight=False)
    console.print(
        f"[bold]This text is generated, not real.[/] {DOCUMENTS:,} short articles come from three "
        f"news desks, whose stories all change after {DOCUMENTS // 2:,}. The window holds "
        f"{WINDOW:,}.\n"
    )
    records = list(_generated(DOCUMENTS))
    values = [json.dumps(record).encode() for record in records]
    with console.status("Filtering (a first run compiles the kernels, which takes a few seconds)"):
        plain = [_features(line) for line in Filter(load_config()).process(values)]
        filtered, before, after = _stream(values)

    _show_list(console, "Before the change", before)
    _show_list(console, "After the change", after)
    shared = sorted(set(before.terms.tolist()) & set(after.terms.tolist()))
    old, new = (each.weights[each.find(shared)] / each.weights.max() for each in (before, after))
    moved = [shared[place] for place in (new - old).argsort()]
    console.print("[bold]How the weights moved[/]")
    console.print(f"  fell most:    {' '.join(moved[:6])}")
    console.print(f"  rose most:    {' '.join(moved[:-7:-1])}\n")
    console.print("[bold]The last article[/]")
    console.print(f"  in   {records[-1]['text']}\n  out  {json.dumps(filtered[-1])}\n")
    _show_accuracy(console, [record["label"] for record in records], plain, filtered)
    console.print("To measure this on your own text: termsieve evaluate CORPUS")


def _generated(count: int, seed: int = 0) -> Iterator[dict[str, str]]:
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


def _stream(values: Sequence[bytes]) -> tuple[list[Features], Snapshot, Snapshot]:
    """Every document's features, and the snapshots in use at the end of each half."""
    config = load_config(overrides=[f"window.documents={WINDOW}"])
    sieve, learner, snapshots = Filter(config), Learner(config), []
    features: list[Features] = []
    for half in values[: len(values) // 2], values[len(values) // 2 :]:
        batch = Decoder(config.fields, config.emit).decode(half)
        for step in learner.run(Observations(sieve.tokenize(batch), batch.labels)):
            sieve.use(learner.snapshot)
            features += map(_features, sieve.apply(batch.take(step.rows), step.tokens))
        snapshots.append(sieve.snapshot)
    return features, snapshots[0], snapshots[1]


def _features(output: object) -> Features:
    assert isinstance(output, bytes), "generated records are never rejected"
    features: Features = json.loads(output)["features"]
    return features


def _show_list(console: Console, title: str, snapshot: Snapshot) -> None:
    stoplist = snapshot.stoplist()
    heaviest = snapshot.terms.take((-snapshot.weights).argsort()[:8]).tolist()
    console.print(f"[bold]{title}[/]: {len(stoplist)} of {len(snapshot.rows)} words stopped")
    console.print(f"  stopped:      {' '.join(stoplist[:14])} ...")
    console.print(f"  heaviest:     {' '.join(heaviest)}\n")


def _show_accuracy(
    console: Console, labels: list[str], plain: list[Features], filtered: list[Features]
) -> None:
    table = Table(title="river's MultinomialNB, predicting and then learning", title_justify="left")
    for heading in "Articles", "Accuracy without the filter", "With it", "Features kept":
        table.add_column(heading, justify="right")
    hits = _hits(plain, labels), _hits(filtered, labels)
    periods = [(start, start + PERIOD) for start in range(0, len(labels), PERIOD)]
    for start, end in [*periods, (0, len(labels))]:
        kept = sum(map(len, filtered[start:end])) / sum(map(len, plain[start:end]))
        shares = [sum(column[start:end]) / (end - start) for column in hits] + [kept]
        last = end in (len(labels) // 2, len(labels))
        table.add_row(f"{start + 1:,} to {end:,}", *(f"{x:.1%}" for x in shares), end_section=last)
    console.print(table)


def _hits(documents: list[Features], labels: list[str]) -> list[bool]:
    classifier, hits = MultinomialNB(), []  # type: ignore[no-untyped-call]
    for features, label in zip(documents, labels, strict=True):
        hits.append(classifier.predict_one(features) == label)  # type: ignore[arg-type]
        classifier.learn_one(features, label)  # type: ignore[no-untyped-call]
    return hits
