import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rl_base.settings import Settings
from ur10_rl.options import options_for
from ur10_rl.parser import UsageError, run_command


class Part(Settings):
    name: str
    size: tuple[float, ...] = ()


class Shelf(Settings):
    parts: tuple[Part, ...] = ()
    """What stands on it."""
    lean: float = 0
    corners: tuple[tuple[float, float], ...] = ()


def parsed(*args):
    shelves = []

    def shelf(values: options_for(Shelf)):
        """Describe a shelf."""
        shelves.append(Shelf.parse(values))

    run_command(shelf, args)
    return shelves.pop()


def test_a_structured_setting_is_typed_as_yaml():
    parts = Part(name="my_pole", size=(0.001, -2)), Part(name="Bär")
    assert parsed("--parts", "[{name: my_pole, size: [1e-3, -2]}, {name: Bär}]", "--lean", "1").parts == parts
    assert parsed("--parts", "- name: Bär").parts == parsed("--parts=[{name: Bär}]").parts == parts[1:]
    assert parsed("--parts", "[]").parts == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [("[{name: a", "not valid YAML"), ("[{name: a, name: b}]", "given twice"), ("", "takes YAML"), ("a.yaml", "YAML")],
)
def test_what_is_no_structure_is_refused(text, message):
    with pytest.raises(UsageError, match=f"^--parts: .*{message}"):
        parsed("--parts", text)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["{!r}", "{:e}", "{:.3E}", "{:#.0f}"]))
def test_a_number_is_read_in_any_notation_also_in_a_list(number, notation):
    text = notation.format(number / 2)
    shelf = parsed("--corners", text, "-1e-3", "-.5", text, "--lean", text)
    assert shelf == Shelf(lean=float(text), corners=((float(text), -0.001), (-0.5, float(text))))
