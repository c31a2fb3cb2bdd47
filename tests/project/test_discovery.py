from pathlib import Path

from tests.support.command import run
from tests.support.files import write_files, write_project
from tests.support.programs import FAULTY


def listed(folder: Path, *args: str) -> list[str]:
    lines = run(folder, "check", "--show-files", *args).stdout.splitlines()
    return [Path(line).relative_to(folder).as_posix() for line in lines]


def empty(names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), "")


def test_environments_and_leftovers_are_skipped(tmp_path: Path) -> None:
    skipped = (
        ".venv/a.py py311/pyvenv.cfg py311/a.py conda/conda-meta/x conda/a.py .ipynb_checkpoints/a.ipynb"
    )
    write_project(tmp_path, empty(f"a.py b.ipynb c.txt ._a.py build/a.py env/cartpole.py {skipped}"))
    (tmp_path / "loop").symlink_to(".")
    assert listed(tmp_path) == ["a.py", "b.ipynb", "build/a.py", "env/cartpole.py"]


def test_gitignore_files_apply_as_in_git(tmp_path: Path) -> None:
    ignores = {
        ".git/info/exclude": "private.py\n",
        ".gitignore": "\ufeffgen_*.py\r\n/out/\r\n\\\r\n",
        "pkg/.gitignore": "!gen_kept.py\n",
    }
    write_files(tmp_path, empty("private.py out/a.py pkg/out/a.py pkg/gen_a.py pkg/gen_kept.py") | ignores)
    assert listed(tmp_path) == listed(tmp_path, "pkg") == ["pkg/gen_kept.py", "pkg/out/a.py"]
    assert listed(tmp_path, "out") == ["out/a.py"]
    assert len(listed(tmp_path, "--no-respect-gitignore")) == 5


def test_a_named_file_is_excluded_only_by_force(tmp_path: Path) -> None:
    write_project(tmp_path, empty("a.py old/deep/b.py venv/c.py"), 'extend-exclude = ["./old"]')
    named = ("a.py", "old/deep/b.py", "venv/c.py")
    assert listed(tmp_path) == listed(tmp_path, "--force-exclude", *named) == ["a.py"]
    assert listed(tmp_path, *named) == listed(tmp_path, "a.py", "old", "venv") == list(named)
    result = run(tmp_path, "check", "--force-exclude", "old/deep/b.py")
    assert (result.exit_code, result.stderr) == (0, "")


def test_exclude_replaces_the_default_list(tmp_path: Path) -> None:
    write_project(tmp_path, empty("a.py b.py c.ipynb dist/d.py"))
    assert listed(tmp_path, "--exclude", "a.py,*.ipynb") == ["b.py", "dist/d.py"]


def test_an_empty_folder_passes_with_a_warning(tmp_path: Path) -> None:
    result = run(tmp_path, "check")
    assert (result.exit_code, result.stderr) == (0, "warning: no Python file or notebook was found\n")


def test_a_worktree_takes_the_excludes_of_its_repository(tmp_path: Path) -> None:
    git = {
        "main/.git/info/exclude": "private.py\n",
        "main/.git/worktrees/side/commondir": "../..\n",
        "side/.git": f"gitdir: {tmp_path}/main/.git/worktrees/side\n",
    }
    write_files(tmp_path, empty("side/a.py side/private.py") | git)
    assert listed(tmp_path / "side") == ["a.py"]


def test_a_working_folder_behind_a_link_is_the_same_folder(tmp_path: Path) -> None:
    real = write_project(tmp_path / "real", dict.fromkeys(["a.py", "old/b.py"], FAULTY))
    (link := tmp_path / "link").symlink_to("real")
    assert listed(real, str(link), "--extend-exclude", "old") == ["a.py"]
    assert listed(real, str(link), "--extend-exclude", f"{link}/old") == ["a.py"]
    assert (
        run(link, "check", "--diff", str(link / "a.py")).stdout == run(real, "check", "--diff", "a.py").stdout
    )
    run(link, "check", "--baseline", "known.json", "--write-baseline")
    for baseline in ("known.json", str(link / "known.json")):
        assert run(link, "check", "--baseline", baseline, str(link)).exit_code == 0
