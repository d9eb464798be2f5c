"""The optional dependencies."""

import importlib
from typing import Any

EXTRAS = {"matplotlib": "plot", "sacrebleu": "eval", "mpi4py": "mpi"}
EXTRAS |= dict.fromkeys(["starlette", "uvicorn", "prometheus_client"], "serve")
EXTRAS |= dict.fromkeys(["pyarrow", "python_calamine", "yaml"], "formats")


class MissingExtraError(ImportError):
    pass


def require(module: str) -> Any:
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except (ImportError, RuntimeError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name in (package, module):
            name = "PyYAML" if package == "yaml" else package
            raise MissingExtraError(
                f"this needs {package}, the `{EXTRAS[package]}` extra: "
                f'pip install ".[{EXTRAS[package]}]" in hran\'s folder, or pip install {name}'
            ) from None
        if package != "mpi4py":
            raise
        raise MissingExtraError(
            f"mpi4py found no MPI to use ({str(error).splitlines()[0]}); install the system's, "
            "load its module, or pip install mpich"
        ) from error
