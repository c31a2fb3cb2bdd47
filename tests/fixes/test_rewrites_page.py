import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "scripts" / "generate_rewrites_page.py"


def test_the_page_is_up_to_date():
    generator = runpy.run_path(str(SCRIPT))
    written = generator["PAGE"].read_text(encoding="utf-8")
    assert written == generator["page"](), f"run `python scripts/{SCRIPT.name}`"
