"""From a command's arguments to the call of its function, or to its help."""

import argparse
import inspect
import re
import shutil
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, NoReturn, Union, get_args, get_origin

from rl_base.names import NAMES_OR_FILES, name_or_file
from ur10_rl.options import GROUPS, MAIN, REQUIRED, Option, options_of, sections

SHORT_HELP_OPTIONS = 40
"""Where a command has more, `--help` only names those of the less common groups."""
COMMON_GROUPS = (MAIN, "the cell")
_METAVARS = {int: "N", float: "X", str: "NAME", Path: "PATH"}


class UsageError(ValueError):
    exit_status = 2


class Aside(NamedTuple):
    """The options that a command takes, but keeps out of its users' way."""

    rare: Collection[str] = ()
    """Only `--help-all` shows these."""
    unlisted: Collection[str] = ()
    """No help shows these, and no error suggests them."""
    note: str | None = None
    """Ends `--help-all`, to say where they are described."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        where = "" if message.endswith("?") else f"; see {self.prog} --help"
        raise UsageError(message.removeprefix("argument ") + where)


def run_command(
    command: Callable[..., None],
    args: Sequence[str],
    common: Collection[str] = (),
    defaults: Callable[[], Mapping[str, str]] = dict,
    aside: Aside = Aside(),  # noqa: B008
) -> None:
    """The help lists the `common` settings first. `defaults` words those that are not what their class declares."""
    options = [each._replace(group=MAIN) if each.name in common else each for each in options_of(command)]
    args = [_respelt(arg) for arg in args]
    listed = [each for each in options if each.name not in aside.unlisted]
    if "--help-all" in args:
        _parser(command, listed, defaults(), epilog=aside.note).print_help()
        return
    if {"-h", "--help"} & set(args):
        folded = len(listed) > SHORT_HELP_OPTIONS
        more = f"ur10-rl {command.__name__} --help-all describes every option, with its default." if folded else None
        _parser(
            command, [each for each in listed if each.name not in aside.rare], defaults(), folded, more
        ).print_help()
        return
    parser = _parser(command, options)
    parsed, extra = parser.parse_known_intermixed_args(args)
    if flags := [arg.partition("=")[0] for arg in extra if arg.startswith("--")]:
        from rl_base.settings import unknown

        parser.error(str(unknown("option", flags[0], ["--help", *(_flag(o) for o in listed if not o.positional)])))
    if extra:
        parser.error(f"unexpected argument '{extra[0]}'")
    given = [(each, _shaped(each, value)) for each in options if (value := getattr(parsed, each.name)) is not None]
    call = inspect.signature(command).bind_partial()
    for name, parameter in call.signature.parameters.items():
        collected = {option.name: value for option, value in given if (option.owner or option.name) == name}
        if any(option.owner == name for option in options):
            call.arguments[name] = _plain(parameter.annotation)(**collected)
        else:
            call.arguments[name] = collected.get(name, parameter.default)
    command(*call.args, **call.kwargs)


def _respelt(arg: str) -> str:
    """--max_steps as --max-steps, and -1e-3 as -0.001: argparse takes only plain decimals for negative numbers."""
    if re.fullmatch(r"-(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", arg):
        return f"{Decimal(arg):f}"
    return re.sub(r"^--[\w-]+", lambda flag: flag[0].replace("_", "-"), arg)


def _parser(
    command: Callable[..., None],
    options: Sequence[Option],
    defaults: Mapping[str, str] = {},
    folded: bool = False,
    epilog: str | None = None,
) -> _Parser:
    text = sections(command)
    parser = _Parser(
        f"ur10-rl {command.__name__}",
        usage=" ".join(["%(prog)s", *filter(None, map(_in_usage, options)), "[OPTIONS]"]),
        description=text[""] + (f"\n\nexamples:\n{text['Examples']}" if "Examples" in text else ""),
        epilog=epilog and _wrapped(epilog),
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, max_help_position=30, width=_width()),
        add_help=False,
        allow_abbrev=False,
    )
    for title in dict.fromkeys([MAIN, *GROUPS.values()]):
        members = sorted((o for o in options if o.group == title), key=lambda o: (not o.positional, bool(o.owner)))
        if folded and members and title not in COMMON_GROUPS:
            parser.add_argument_group(title, _wrapped(" ".join(map(_flag, members))))
            continue
        group = parser.add_argument_group(title)
        for option in members:
            how: dict[str, Any] = _how_to_read(option) | {"help": _help(option, defaults).replace("%", "%%")}
            if option.name in ("robot", "ur_model"):
                del how["choices"]  # The settings tell a model that is not supported yet from a slip.
            if option.positional:
                if option.default is not REQUIRED:
                    how["nargs"] = "?"
                how["metavar"] = option.name.upper()
                group.add_argument(option.name, **how)
            else:
                group.add_argument(_flag(option), required=option.default is REQUIRED, **how)
    return parser


def _how_to_read(option: Option) -> dict[str, Any]:
    kind, how = _plain(option.kind), {}
    if kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    if _is_structured(kind):
        return {"type": _from_yaml, "metavar": "YAML"}
    if get_origin(kind) in (tuple, list):
        how["nargs"] = "+" if option.positional else _count(kind) or "*"
    kind = _innermost(kind)
    if get_origin(kind) is Literal:
        return how | {"type": str.lower, "choices": get_args(kind), "metavar": "NAME"}
    read = name_or_file if option.name in NAMES_OR_FILES else integer if kind is int else kind
    return how | {"type": read, "metavar": _METAVARS[kind]}


def integer(text: str) -> int:
    """People write steps as 1e6."""
    return int(float(text)) if "e" in text.lower() and float(text).is_integer() else int(text)


def _from_yaml(text: str) -> Any:
    from rl_base.settings import read_yaml

    try:
        value = read_yaml(text.encode())
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from None
    if not isinstance(value, list | dict):
        raise argparse.ArgumentTypeError(f"takes YAML in quotes, such as '[{{name: value}}]', not '{text:.60}'")
    return value


def _is_structured(kind: Any) -> bool:
    """Whether it holds mappings, which no row of words and numbers can give."""
    inner = _innermost(kind)
    return inner not in (bool, *_METAVARS) and get_origin(inner) is not Literal


def _innermost(kind: Any) -> Any:
    kind = _plain(kind)
    return _innermost(get_args(kind)[0]) if get_origin(kind) in (tuple, list) else kind


def _plain(kind: Any) -> Any:
    """Without its constraints and its `| None`."""
    if get_origin(kind) in (Annotated, Union, UnionType):
        return _plain(next(each for each in get_args(kind) if each is not NoneType))
    return kind


def _count(kind: Any) -> int | None:
    """Of the values in a flat tuple of fixed length."""
    parts = get_args(kind)
    return len(parts) if get_origin(kind) is tuple and ... not in parts and not get_args(_plain(parts[0])) else None


def _shaped(option: Option, value: Any) -> Any:
    """Boxes and joint limits are typed in a row."""
    if get_origin(kind := _plain(option.kind)) is not tuple or _is_structured(kind):
        return value
    if not (size := _count(_plain(get_args(kind)[0]))):
        return tuple(value)
    if len(value) % size:
        raise UsageError(f"{_flag(option)} takes its numbers in groups of {size}, not {len(value)} of them")
    return tuple(tuple(value[start : start + size]) for start in range(0, len(value), size))


def _flag(option: Option) -> str:
    return "--" + option.name.replace("_", "-")


def _in_usage(option: Option) -> str:
    if not option.positional:
        return f"{_flag(option)} {_how_to_read(option)['metavar']}" if option.default is REQUIRED else ""
    name = option.name.upper() + ("..." if get_origin(option.kind) is list else "")
    return name if option.default is REQUIRED else f"[{name}]"


def _help(option: Option, defaults: Mapping[str, str]) -> str:
    choices = _how_to_read(option).get("choices")
    default = "" if option.default is REQUIRED else defaults.get(option.name, worded(option.default))
    return " ".join(
        filter(None, [option.help, choices and f"One of {', '.join(choices)}.", default and f"(default: {default})"])
    )


def worded(value: Any) -> str:
    """As one would type it. What is off or not set gives nothing."""
    if isinstance(value, tuple | list):
        return " ".join(map(worded, value))
    if isinstance(value, bool) or value in (None, {}):
        return "on" if value else ""
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _width() - 2, break_on_hyphens=False)


def _width() -> int:
    return min(shutil.get_terminal_size((120, 24)).columns, 130) - 2
