"""eqbench show"""

import click
from cloup import option_group

from eqbench.cli.help import command
from eqbench.cli.options import json_option, size_option
from eqbench.cli.summary import print_runs
from eqbench.run import open_runs


@command("eqbench show runs/concrete-strength", "eqbench show runs/concrete-strength --size 15")
@click.argument("run")
@option_group("Results", size_option, json_option)
def show(run: str, size: int | None, as_json: bool) -> None:
    """Show the front of a run and its chosen equation. RUN is a run folder or an equation's JSON file."""
    print_runs(open_runs(run), as_json=as_json, size=size)
