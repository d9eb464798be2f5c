"""The standard CSV parser, for cells of any length.

`csv.field_size_limit` is shared by the whole process, so raising it even briefly would change how
the host's other threads parse. The limit is state of the C module, and a second instance of that
module (PEP 489) has its own.
"""

import _csv
from importlib.util import module_from_spec
from typing import Any

LONGEST_CELL = 1 << 30

_spec: Any = _csv.__spec__
parser: Any = module_from_spec(_spec)
_spec.loader.exec_module(parser)
parser.field_size_limit(LONGEST_CELL)
