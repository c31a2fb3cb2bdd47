"""Replay this bundle of TensorFlow functions with NumPy and JAX alone.

Each function was lowered to StableHLO by TensorFlow on a CPU. XLA compiles and runs it here, and its results
are compared with those of the reference. This tests XLA on this device, not TensorFlow's own kernels for it.

A case with no values to compare, such as a random one, only runs. Exits 0 if some case agrees and none
differs or fails, else 1.
"""

from __future__ import annotations

import argparse
import datetime
import gzip
import hashlib
import json
import os
import platform
import sys
from pathlib import Path
from typing import Any

BUNDLE_VERSION = 1
RECORD_VERSION = 1


class CannotReplay(Exception):
    pass


class Replayer:
    def __init__(self, data: Path, kind: str) -> None:
        # Without the first, a recent GPU multiplies float32 with 10 bits of mantissa.
        os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        try:
            import jax
            import jax.extend.backend
            import jaxlib
            import numpy
        except ImportError as error:
            raise CannotReplay(f"{error}: install JAX with `pip install jax`, or `jax[cuda12]`") from error
        self._jax: Any = jax
        self._jax.config.update("jax_enable_x64", True)
        try:
            self.device = jax.devices(kind)[0]
        except RuntimeError as error:
            raise CannotReplay(f"JAX {jax.__version__} sees no {kind.upper()}: {error}") from error
        self.versions = {module.__name__: module.__version__ for module in (jax, jaxlib, numpy)}
        self._data = data
        self._programs: dict[str, Any] = {}

    def judge(self, case: dict[str, Any]) -> dict[str, Any]:
        verdict = {"function": case["function"], "call": case["call"], "values_compared": not case["random"]}
        try:
            problem, error = self._compare(case)
            verdict["values_compared"] = not case["random"] and (bool(problem) or error is not None)
        except Exception as failure:
            detail = f"{type(failure).__name__}: {failure}"[:600]
            return {**verdict, "status": "fails", "detail": detail, "max_error": None}
        return {**verdict, "status": "differs" if problem else "same", "detail": problem, "max_error": error}

    def _compare(self, case: dict[str, Any]) -> tuple[str, float | None]:
        """What differs, and the largest error. That is None if no expected value is a number."""
        import numpy as np

        with np.load(self._data / case["arrays"], allow_pickle=False) as file:
            arrays = dict(file)
        dtypes = [self._jax.numpy.dtype(name) for name in case["input_dtypes"]]
        results = self._run(case["module"], [arrays[f"input{i}"].astype(d) for i, d in enumerate(dtypes)])
        largest, compared = 0.0, False
        for index, output in enumerate(case["outputs"]):
            # The shapes follow the results, which are padded where their size depends on the data.
            name, shape = output["name"], results[len(case["outputs"]) + index].tolist()
            got = results[index][tuple(slice(size) for size in shape)]
            if got.dtype.name != output["dtype"]:
                return f"{name} has dtype {got.dtype.name}, expected {output['dtype']}", None
            if case["random"]:
                if len(shape) != len(output["shape"]):
                    return f"{name} has shape {shape}, expected one like {output['shape']}", None
                continue
            want = arrays[f"output{index}"]
            if got.shape != want.shape:
                return f"{name} has shape {list(got.shape)}, expected {list(want.shape)}", None
            if output["rtol"] == output["atol"] == 0:
                close = got == want
            else:
                got, want = (a.astype(complex if a.dtype.kind == "c" else float) for a in (got, want))
                close = np.isclose(got, want, output["rtol"], output["atol"], equal_nan=True)
            compared = compared or not np.isnan(want.astype(complex)).all()
            with np.errstate(invalid="ignore"):
                errors = np.abs(got.astype(complex) - want.astype(complex))
            largest = max(largest, float(errors[np.isfinite(errors)].max(initial=0)))
            if not np.all(close):
                return (
                    f"{np.sum(~close)} of {want.size} values of {name} differ, by up to {largest:.3g}",
                    largest,
                )
        return "", largest if compared else None

    def _run(self, module: str, inputs: list[Any]) -> list[Any]:
        import numpy as np

        if module not in self._programs:
            text = gzip.decompress((self._data / module).read_bytes()).decode()
            options = self._jax.extend.backend.get_compile_options(1, 1)
            self._programs[module] = self.device.client.compile_and_load(text, [self.device], options)
        results = self._programs[module].execute([self._jax.device_put(a, self.device) for a in inputs])
        for result in results:
            if result.devices() != {self.device}:
                raise CannotReplay(f"a result came from {result.devices()}, not {self.device}")
        return [np.asarray(result) for result in results]


def read_manifest(path: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        version, cases = manifest["version"], manifest["cases"]
        complete = version != BUNDLE_VERSION or all({"function", "call", "random"} <= set(c) for c in cases)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CannotReplay(f"cannot read {path}: {type(error).__name__}: {error}") from error
    if version != BUNDLE_VERSION:
        raise CannotReplay(f"the bundle has version {version}, and this script reads {BUNDLE_VERSION}")
    if not cases or not complete:
        raise CannotReplay(f"{path} lists no cases, or incomplete ones")
    return manifest


def replay(folder: Path, kind: str, record_path: Path) -> bool:
    manifest = read_manifest(folder / "manifest.json")
    replayer = Replayer(folder / "data", kind)
    device = replayer.device
    facts = {
        "method": "stablehlo-replay",
        "device": {"platform": device.platform, "name": device.device_kind, "machine": platform.machine()},
        "versions": {"python": platform.python_version(), **replayer.versions},
        "exported_with": manifest.get("exported_with"),
        "manifest_sha256": hashlib.sha256((folder / "manifest.json").read_bytes()).hexdigest(),
        "left_out": manifest.get("left_out", []),
    }
    return write_record(record_path, facts, [replayer.judge(case) for case in manifest["cases"]])


def count(cases: list[dict[str, Any]]) -> dict[str, int]:
    ran = [case["values_compared"] for case in cases if case["status"] == "same"]
    return {"agree": sum(ran), "only_ran": len(ran) - sum(ran), "fail": len(cases) - len(ran)}


def write_record(path: Path, facts: dict[str, Any], cases: list[dict[str, Any]]) -> bool:
    """Also prints the outcome. Returns whether the cases pass."""
    counts = count(cases)
    passed = counts["agree"] > 0 and counts["fail"] == 0
    for case in cases:
        if case["status"] != "same":
            print(f"{case['status']}: {case['function']} ({case['call']}): {case['detail']}")
    print(
        f"Of {len(cases)} cases on {facts['device']['name']}, "
        f"{counts['agree']} agree, {counts['only_ran']} only ran and {counts['fail']} fail"
    )
    if not passed and not counts["fail"]:
        print("No value was compared, so that is not a pass")
    record = {
        "format": "tf-graphlint-record",
        "version": RECORD_VERSION,
        "passed": passed,
        "counts": counts,
        "time": datetime.datetime.now(datetime.timezone.utc).isoformat(timespec="seconds"),
        **facts,
        "cases": cases,
    }
    try:
        path.write_text(json.dumps(record, indent=1) + "\n", "utf-8")
    except OSError as error:
        raise CannotReplay(f"cannot write {path}: {error.strerror}; pass --record") from error
    print(f"wrote {path}")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", nargs="?", type=Path, help="default: the folder of this script")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--record", type=Path, help="default: record-DEVICE.json in the bundle")
    arguments = parser.parse_args()
    folder = arguments.bundle or Path(__file__).resolve().parent
    try:
        passed = replay(
            folder, arguments.device, arguments.record or folder / f"record-{arguments.device}.json"
        )
    except CannotReplay as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
