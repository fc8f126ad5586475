"""Numba's cache of compiled kernels, read without first setting up its compiler.

Before it reads a kernel, Numba imports everything that it might need to compile one, with SciPy's
linear algebra. That takes longer than importing Numba. A kernel of numbers needs only the runtime.
"""

from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class KernelCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except Exception:  # Numba's own way works with any release, and knows which errors pass.
            return super().load_overload(sig, target_context)
