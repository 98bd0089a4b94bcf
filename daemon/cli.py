"""The `termsieve` command. Each subcommand imports what it needs, so that `--help` is quick."""

import gc
import io
import os
import signal
import sys
import threading
from pathlib import Path
from typing import Any, get_args

import click

from termsieve import storage
from termsieve.daemon.commands.options import PATH, configurable, option, path_option
from termsieve.daemon.evaluate.command import evaluate
from termsieve.daemon.process.settings import Role
from termsieve.errors import TermsieveError

Overrides = tuple[str, ...]


@click.group(commands=[evaluate], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(None, "--version", package_name="termsieve", message="termsieve %(version)s")
def app() -> None:
    """Learn which terms matter from a stream of labelled text, and filter it by them."""


@app.command()
def demo() -> None:
    """Watch the filter follow generated text whose topics change."""
    from termsieve.daemon.commands.demo import demo

    demo()


@app.command()
@configurable
@path_option("--input", "source", help="File or folder to read; by default standard input.")
@path_option("--output", help="File to write; by default standard output.")
@path_option("--dead-letters", help="File for rejected records.")
@path_option("--examples", help="File for training examples.")
@path_option("--model", help="Apply this snapshot and learn nothing.")
@path_option("--save-model", help="Save the last snapshot here.")
@option(
    "--role",
    type=click.Choice(get_args(Role)),
    default="all",
    help="This replica's part, on Kafka.",
)
def run(
    config: Path | None, overrides: Overrides, model: Path | None, role: Role, **paths: Path | None
) -> None:
    """Filter a Kafka topic, a file or a pipe."""
    from termsieve.daemon.commands.run import Options, run
    from termsieve.daemon.filter.file_loop import Paths

    run(Options(config, overrides, Paths(**paths), model, role))


@app.command()
@configurable
@path_option("--input", "source", help="Without Kafka, a file to try the settings on.")
@option("--offline", is_flag=True, help="Validate the configuration, and reach nothing.")
def check(config: Path | None, overrides: Overrides, source: Path | None, offline: bool) -> None:
    """Try a configuration against the brokers and real records, changing nothing."""
    from termsieve.daemon.commands.check import findings
    from termsieve.daemon.config import load_config
    from termsieve.daemon.process import logs

    settings = load_config(config, overrides)
    logs.configure(settings.log)
    for line in findings(settings, source, offline):
        print(logs.printable(line), flush=True)


@app.command()
@click.argument("model", required=False)
@option("--model", "named", hidden=True)  # As `run` spells it.
@configurable
@option("--explain", help="Say what becomes of a term or a sentence.")
@option("--diff", metavar="MODEL", help="Show what has changed since that model.")
@path_option("--save", help="Save the model here, for `run --model`.")
@option("--limit", type=click.IntRange(1), default=20, help="The most entries in a list.")
def inspect(
    model: str | None, named: str | None, config: Path | None, overrides: Overrides, **asked: Any
) -> None:
    """List models, explain a term or a sentence, compare two models, or save one.

    MODEL is a saved snapshot; or, on the model topic of --config, the start of a version, `latest`
    or `previous`.
    """
    from termsieve.daemon.commands.inspect import Query, answer
    from termsieve.daemon.config import load_config
    from termsieve.daemon.process import logs

    settings = load_config(config, overrides)
    logs.configure(settings.log)
    for line in answer(Query(model or named, config=config, **asked), settings):
        print(logs.printable(line))


@app.command()
@click.argument("kind", type=click.Choice(["stoplist", "weights"]))
@path_option("--model", required=True, help="A saved snapshot.")
@path_option("--output", help="File to write; by default standard output.")
def export(kind: Any, model: Path, output: Path | None) -> None:
    """Write a snapshot's stoplist as a word list, or its weights as a CSV table."""
    from termsieve.connectors.files.writer import refuse_overlap, writing
    from termsieve.daemon.commands.export import export

    refuse_overlap([model], [output])
    snapshot = storage.load(model)
    with writing(output) as out:
        export(snapshot, kind, out)


@app.command()
@click.argument("corpus", type=PATH)
@option("--encoder", required=True, help="A Hugging Face model in ONNX format, or its folder.")
@path_option("--output", required=True, help="File to write; binary if it ends in .bin.")
@option("--words", type=click.IntRange(2), default=100_000, help="Encode so many, the commonest.")
@configurable
def vectors(
    corpus: Path, encoder: str, output: Path, words: int, config: Path | None, overrides: Overrides
) -> None:
    """Make word vectors from a sentence encoder, for the words of a file or folder of documents."""
    from termsieve.daemon.commands.vectors import make_vectors
    from termsieve.daemon.config import load_config

    make_vectors(corpus, encoder, output, load_config(config, overrides), words)


def main() -> None:
    # Idle BLAS threads spin, and how they split a sum changes its last digits.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Batches make many objects and few cycles. By default the collector would walk each batch.
    gc.set_threshold(50_000)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupted)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A term may be outside the locale's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    status = _status()
    if threading.active_count() > 1:
        # A thread left in native code, as in an abandoned refresh, would crash an orderly exit.
        sys.stdout.flush()
        os._exit(status)
    gc.freeze()  # Spares the exit a last walk over all of numba.
    sys.exit(status)


def _interrupted(number: int, _: object) -> None:
    """End at once. A KeyboardInterrupt inside numba's loader can be lost, or crash it."""
    storage.abandon()
    if os.isatty(2):
        os.write(2, b"\x1b[?25h\n")  # A progress bar hides the cursor.
    os._exit(128 + number)


def _status() -> int:
    try:
        app()
    except TermsieveError as error:
        print(f"termsieve: {error}", file=sys.stderr)
        return error.exit_code
    except SystemExit as ending:
        return int(ending.code or 0)
    return 0
