"""The operator's commands. Like the others, they import what they need only when run."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from termsieve.daemon.commands.options import ConfigFile, Overrides


def check(
    config: ConfigFile = None,
    overrides: Overrides = None,
    source: Annotated[
        Path | None, Option("--input", help="Without Kafka, a file to try the settings on.")
    ] = None,
    offline: Annotated[
        bool, Option("--offline", help="Validate the configuration, and reach nothing.")
    ] = False,
) -> None:
    """Try a configuration against the brokers and real records, changing nothing."""
    from termsieve.daemon.commands.check import findings
    from termsieve.daemon.config import load_config
    from termsieve.daemon.process import logs

    settings = load_config(config, overrides or ())
    logs.configure(settings.log)
    for line in findings(settings, source, offline):
        print(logs.printable(line), flush=True)


def inspect(
    model: Annotated[
        str | None,
        Argument(
            help="A saved snapshot; or, on the model topic of --config, the start of a version, "
            "`latest` or `previous`."
        ),
    ] = None,
    named: Annotated[str | None, Option("--model", hidden=True)] = None,  # As `run` spells it.
    config: ConfigFile = None,
    overrides: Overrides = None,
    explain: Annotated[
        str | None, Option(metavar="TEXT", help="Say what becomes of a term or a sentence.")
    ] = None,
    diff: Annotated[
        str | None, Option(metavar="MODEL", help="Show what has changed since that model.")
    ] = None,
    save: Annotated[Path | None, Option(help="Save the model here, for `run --model`.")] = None,
    limit: Annotated[int, Option(min=1, help="The most classes, or terms, in a list.")] = 20,
) -> None:
    """List models, explain a term or a sentence, compare two models, or save one."""
    from termsieve.daemon.commands.inspect import Query, answer
    from termsieve.daemon.config import load_config
    from termsieve.daemon.process import logs

    settings = load_config(config, overrides or ())
    logs.configure(settings.log)
    for line in answer(Query(model or named, explain, diff, save, limit, config), settings):
        print(logs.printable(line))
