"""Commands whose --help groups the options under headings and ends with examples."""

from collections.abc import Callable
from typing import Any

import click
import cloup


def command(*examples: str) -> Callable[[Callable[..., Any]], click.Command]:
    """Use in place of `click.command`. Each example is a whole command line."""
    return cloup.command(epilog="\n  ".join(["\b\nExamples:", *examples]), align_option_groups=False)
