"""What goes wrong."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning. The manual lists the codes."""

    code: str
    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    severity: str = "error"
    notes: tuple[str, ...] = ()
    help: str | None = None
    block: tuple[int, int, int] | None = None
    thread: tuple[int, int, int] | None = None


class Error(Exception):
    """The first of its `diagnostics` is an error."""

    def __init__(self, text: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.diagnostics = list(diagnostics)


class CompileError(Error):
    """A source is wrong, or a tool that builds it is missing."""


class LaunchError(Error):
    """A launch or a copy was refused, or the kernel faulted. `stdout` is what the kernel printed."""

    stdout = ""


class UnknownKernel(LaunchError, KeyError):
    def __str__(self) -> str:
        return str(self.args[0])


def refusal(message: str, help: str | None = None, code: str = "argument-type") -> LaunchError:
    text = f"error[{code}]: {message}" + (f"\nhelp: {help}" if help else "")
    return LaunchError(text, [Diagnostic(code, message, help=help)])
