from typing import Any

OPENMP: bool
traffic: Any

def dismiss_idle_threads() -> None: ...

class Sweep:
    def run_forward(self) -> None: ...
    def run_backward(self) -> None: ...
