"""`termsieve evaluate` in this process, with the command's own defaults."""

import click

from termsieve.daemon.evaluate import command


def evaluate(corpus, **options):
    click.Context(command.evaluate).invoke(command.evaluate, corpus=corpus, **options)
