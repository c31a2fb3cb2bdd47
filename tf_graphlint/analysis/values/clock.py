"""Orders the creation of objects and the starts of traces, branches and loops."""

from __future__ import annotations

from itertools import count

tick = count(1).__next__
