"""The settings of word vectors, trained or read from a file."""

from typing import Annotated

from msgspec import Meta

from termsieve.schema import Section


class SkipGramSettings(Section):
    tokens: Annotated[
        int, Meta(ge=1000, description="The most words in one training for `hyperplane`.")
    ] = 2_000_000
    dimensions: Annotated[int, Meta(ge=2, le=1000, description="Length of a word vector.")] = 100
    epochs: Annotated[int, Meta(ge=1, le=100, description="The most passes in a training.")] = 5
    share: Annotated[
        float,
        Meta(gt=0, le=100, description="The fewest passes over new text, in a long stream."),
    ] = 0.08


class VectorSettings(Section):
    file: Annotated[
        str | None, Meta(description="Word vectors, in the word2vec, GloVe or fastText format.")
    ] = None
