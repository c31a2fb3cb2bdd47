"""Top-level statements that change what a function reads are run, or reported. `START` fails if it is run."""

import textwrap

import pytest

from tests.support.files import write_files
from tf_graphlint.verify.worker.program import Program
from tf_graphlint.verify.worker.protocol import FileFunction

OPTIONS = "OPTIONS = {}\ndef f(): return OPTIONS.get('n', 0)\n"
CONFIGURE = "def configure(): OPTIONS['n'] = 42\n"
SCALER = """
class Scaler:
    n = 0
    def learn(self, data): self._keep(sum(data))
    def _keep(self, n): self.n = n
    def show(self): print(START)
scaler = Scaler()
def f(): return scaler.n
"""
RUN = {
    "a function": OPTIONS + CONFIGURE + "configure()",
    "under the main guard": OPTIONS + CONFIGURE + "if __name__ == '__main__':\n configure()\n START",
    "a rebound global": "N = 0\ndef on(n):\n global N\n N = n\nignored = on(42)\ndef f(): return N",
    "an argument": OPTIONS + "def fill(n, into): into.update(n=n)\nfill(42, into=OPTIONS)",
    "an alias": OPTIONS + "alias = OPTIONS\nalias['n'] = 42",
    "a local alias": OPTIONS + "def on():\n mine = OPTIONS\n mine['n'] = 42\non()",
    "an accessor": OPTIONS + "def options(): return OPTIONS\noptions()['n'] = 42",
    "a constructor": OPTIONS + "class App:\n def __init__(self): OPTIONS['n'] = 42\napp = App()",
    "a method": SCALER + "scaler.learn([40, 2])\nscaler.show()",
    "setattr": SCALER + "setattr(scaler, 'n', 42)",
    "a library object": "import configparser\nc = configparser.ConfigParser()\nc.read_string('[a]\\nn=42')\n"
    "def f(): return c.getint('a', 'n', fallback=0)",
    "a loop": OPTIONS + "def add(n): OPTIONS['n'] = OPTIONS.get('n', 0) + n\nfor n in (40, 2): add(n)",
    "in order": "OPTIONS = {'n': 0}\n" + CONFIGURE + "configure()\nN = OPTIONS['n']\ndef f(): return N",
    "set-up of set-up": OPTIONS + "A = []\ndef a(): A.append(42)\ndef b(): OPTIONS['n'] = sum(A)\na()\nb()",
    "the environment": "import os\nos.environ['SET_UP'] = '42'\ndef f(): return int(os.getenv('SET_UP', 0))",
    "a subclass hook": OPTIONS + "class A:\n def __init_subclass__(cls): OPTIONS['n'] = 42\nclass B(A): pass",
    "before a training loop": OPTIONS + CONFIGURE + "configure()\nfor _ in START:\n f()\n configure()",
    "in an imported module": {"main.py": "from lib import f", "lib.py": OPTIONS + CONFIGURE + "configure()"},
    "of an imported module": {
        "main.py": "import lib\nlib.configure()\ndef f(): return lib.OPTIONS.get('n')",
        "lib.py": OPTIONS + CONFIGURE + "if __name__ == '__main__': OPTIONS['n'] = START",
    },
    "an attribute of a module": {
        "main.py": "from pack import config, lib\nconfig.N = 42\ndef f(): return lib.g()",
        "pack/__init__.py": "",
        "pack/config.py": "N = 0",
        "pack/lib.py": "from . import config\ndef g(): return config.N",
    },
    "a plug-in": {
        "main.py": "import plugins\nfrom registry import *\ndef f(): return sum(g() for g in ALL)",
        "registry.py": "ALL = []\ndef register(name):\n def enter(g): ALL.append(g)\n return enter",
        "plugins.py": "from registry import register\n@register('a')\ndef a(): return 42\nSTART",
    },
}
WITHHELD = {
    "it calls the function": OPTIONS + CONFIGURE + "def main():\n configure()\n f()\nmain()",
    "it trains": OPTIONS + CONFIGURE + "def main():\n configure()\n START.fit(epochs=9)\nmain()",
    "it starts a program": OPTIONS + "from subprocess import run\ndef on(): OPTIONS['n'] = run(START)\non()",
    "it needs a download": OPTIONS + "def on(n): OPTIONS['n'] = n\nn = START.download()\non(n)",
}
IRRELEVANT = {
    "a training loop": OPTIONS + "def main():\n for OPTIONS['n'] in START: f()\nmain()",
    "its own cache": "C = {}\ndef g(): C[1] = 1\ndef f(): return g()\ndef main(): g(), f()\nmain()",
    "other globals": OPTIONS + "LOG = []\ndef main(): LOG.append(START)\nmain()\nprint(OPTIONS, START)",
    "a Keras model": "import keras\nnet = keras.Sequential()\ndef f(): return net\nnet.fit(START)",
    "a record of training": "class T:\n def f(self): return self.n\n def train(self):\n"
    "  self.log = []\n  self.log.append(self.f())\nt = T()\nf = t.f\nt.train()",
}


def planned(folder, files):
    files = files if isinstance(files, dict) else {"main.py": files}
    write_files(folder, {name: textwrap.dedent(text) for name, text in files.items()})
    target = FileFunction(str(folder / "main.py"), "f", "main", [str(folder)])
    return target, Program(target).find_set_up()


@pytest.mark.parametrize("files", RUN.values(), ids=RUN)
def test_harmless_set_up_is_run(tmp_path, files):
    target, plan = planned(tmp_path, files)
    assert plan.withheld == []
    with Program(target, plan).active() as program:
        script = program.open_target()
        script.provide(["f"])
        assert script.namespace["f"]() == 42


@pytest.mark.parametrize("files", WITHHELD.values(), ids=WITHHELD)
def test_other_set_up_is_reported(tmp_path, files):
    _, plan = planned(tmp_path, files)
    assert (plan.harmless, [statement.changes for statement in plan.withheld]) == ([], ["OPTIONS"])


@pytest.mark.parametrize("files", IRRELEVANT.values(), ids=IRRELEVANT)
def test_the_rest_of_a_script_is_neither(tmp_path, files):
    _, plan = planned(tmp_path, files)
    assert (plan.harmless, plan.withheld) == ([], [])
