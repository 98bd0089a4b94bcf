"""What a user would run instead of `termsieve run`. Each imports only what it needs."""

import sys
from pathlib import Path


def river(source, output):
    """JSON Lines to JSON Lines: transform, then learn."""
    import msgspec
    from river.feature_extraction import TFIDF

    model = TFIDF()
    with Path(source).open("rb") as lines, Path(output).open("wb") as out:
        for record in map(msgspec.json.decode, lines):
            text = record.pop("text")
            record["features"] = model.transform_one(text)
            model.learn_one(text)
            out.write(msgspec.json.encode(record) + b"\n")


def polars(source, output, splitting, *stop_words):
    """Arrow to memory: lower-case, split and drop a fixed list. It writes only two counts."""
    import polars as pl

    text = pl.col("text").str.to_lowercase()
    words = text.str.split(" ") if splitting == "spaces" else text.str.extract_all(r"\w+")
    kept = words.list.filter(~pl.element().is_in(stop_words))
    tokens = pl.scan_ipc(source).select(kept).collect()["text"]
    Path(output).write_text(f"{len(tokens)} {tokens.list.len().sum()}")


if __name__ == "__main__":
    {"river": river, "polars": polars}[sys.argv[1]](*sys.argv[2:])
