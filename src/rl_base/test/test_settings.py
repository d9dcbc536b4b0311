import pytest

from rl_base.settings import read_settings_file
from rl_base.tables import TextTable
from rl_training.learners import TD3Settings
from rl_training.report import write_page


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"lerning_rate": 1}, "unknown setting 'lerning_rate'; did you mean 'learning_rate'"),
        ({"gamma": 2}, "gamma: should be less than or equal to 1, not 2"),
        ({"tau": float("nan")}, "tau: should be a finite number"),
        ({"steps": "many"}, "steps: should be a valid integer"),
    ],
)
def test_a_bad_setting_is_named_in_one_line(values, message):
    with pytest.raises(ValueError, match=f"^{message}.*$"):
        TD3Settings.parse(values)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_as_people_type_and_save_it(tmp_path, encoding):
    (path := tmp_path / "mine.yaml").write_text("# größer\r\nlearning_rate: 1e-3\r\nsteps: 2e5\r\nseed: 010", encoding)
    assert TD3Settings.parse(read_settings_file(path)) == TD3Settings(learning_rate=0.001, steps=200_000, seed=10)


@pytest.mark.parametrize(
    ("text", "message"),
    [("seed: 1\nseed: 2", "given twice"), ("seed = 1", "name: value"), ("seed: [", "not valid YAML")],
)
def test_an_unclear_file_is_refused(tmp_path, text, message):
    (path := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_settings_file(path)


def test_text_in_a_report_stays_text(tmp_path):
    text = "<script>{{ 6 * 7 }}"
    write_page(tmp_path / "page.html", text, {text: [text, TextTable(text, [text], [[text]])]})
    page = (tmp_path / "page.html").read_text()
    assert "<script>" not in page and page.count("&lt;script&gt;{{ 6 * 7 }}") >= 7


def chained(link, count):
    return "k0: &k0 {x: 1}\n" + "".join(f"k{n + 1}: &k{n + 1} {link.replace('@', f'*k{n}')}\n" for n in range(count))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (chained("[@, @, @, @, @, @, @, @, @]", 20), "aliases written out"),
        (chained("{<<: [@, @, @, @, @, @, @, @, @]}", 12), "aliases written out"),
        (chained("[@]", 5000), "levels deep"),
        ("seed: " + "[" * 5000 + "]" * 5000, "levels deep"),
        ("seed: &a [*a]", "alias stands inside"),
        ("seed: !!bool maybe", "not valid YAML"),
    ],
    ids=["aliases", "merges", "deep-aliases", "deep", "cycle", "tag"],
)
def test_a_file_that_would_exhaust_the_machine_is_refused(tmp_path, text, message):
    (path := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_settings_file(path)


def test_ordinary_aliases_work(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("a: &shared {gamma: 0.9, tau: 1}\nb: {<<: *shared, tau: 0.5}")
    assert read_settings_file(path)["b"] == {"gamma": 0.9, "tau": 0.5}
