"""Values that travel through imports."""

from tests.support.snippets import assert_marks


def test_helpers_are_followed_through_packages_and_re_exports() -> None:
    assert_marks(
        """
        from augment import flip
        import augment.colour as colour
        tf.data.Dataset.from_tensors(tf.ones((2, 2))).map(flip).map(colour.brighten)
        """,
        files={
            "augment/__init__.py": """
            from .geometry import *
            """,
            "augment/geometry.py": """
            def flip(x): return np.fliplr(x)  # TFG101
            def unused(x): return np.fliplr(x)
            """,
            "augment/colour.py": """
            def brighten(x): return np.exp(x)  # TFG101
            """,
        },
    )


def test_import_cycles_end() -> None:
    assert_marks(
        """
        from first import ping
        tf.function(ping)(tf.ones(1), unknown)
        """,
        files={
            "first.py": """
            import second
            def ping(x, n): return second.pong(x, n - 1) if n else x
            """,
            "second.py": """
            from first import ping
            def pong(x, n): return ping(np.abs(x), n)  # TFG101
            """,
        },
    )
