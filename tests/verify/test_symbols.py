from pathlib import Path

from tests.support.files import write_files
from tf_graphlint.verify.worker.symbols import Symbol, Symbols


def test_a_name_is_not_sought_along_every_path_of_star_imports(tmp_path: Path) -> None:
    files = {f"m{n}.py": "".join(f"from m{k} import *\n" for k in range(n)) for n in range(14)}
    write_files(tmp_path, files | {"m0.py": "SIZE = 3\n"})
    symbols = Symbols("m13", str(tmp_path / "m13.py"), [str(tmp_path)], lambda path: Path(path).read_text())
    found = [symbol for symbol, _ in symbols.resolve(symbols.target, ["SIZE"])]
    assert Symbol(str(tmp_path / "m0.py"), "SIZE") in found
    assert len(found) <= len(files)
