"""The tests that every method passes, for methods outside the package too. They need pytest."""

import pytest

pytest.register_assert_rewrite("paperrun.conformance.runs", "paperrun.conformance.suite")
