"""What an `ExportArchive` keeps of the things that its endpoints use."""

import pytest

from tests.support.cases import script

TABLE = "table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([0], [1.0]), 0.0)"
LOOKUP = "table = keras.layers.IntegerLookup(vocabulary=[1, 2])\ntable(tf.constant([1]))"
OWNER = "owner = tf.Module()\nowner.table = table"


def archived(setup: str, result: str, kept: str = "") -> str:
    return script(
        setup,
        f"def serve(ids):\n    return {result}",
        f"archive = keras.export.ExportArchive()\n{kept}",
        "archive.add_endpoint('serve', serve, [tf.TensorSpec([None], tf.int32)])",
        "archive.write_out('saved')",
    )


@pytest.mark.parametrize(
    "source",
    [
        archived(TABLE, "table.lookup(ids)  # TFG507"),
        archived(TABLE, "table.lookup(ids)  # TFG507 on 2.15", "archive.track(table)"),
        archived(TABLE, "table.lookup(ids)  # TFG507 on 2.15", f"{OWNER}\narchive.track(owner)"),
        archived(TABLE, "table.lookup(ids)  # TFG507 on 2.22", "archive.table = table"),
        archived(TABLE, "table.lookup(ids)", "archive.table = table\narchive.track(table)"),
        archived(TABLE, "ids + 1"),
        archived(LOOKUP, "table(ids)  # TFG507"),
        archived(LOOKUP, "table(ids)", "archive.track(table)"),
        archived(LOOKUP, "table(ids)", f"{OWNER}\narchive.track(owner)"),
        archived(LOOKUP, "table(ids)", "archive.track(eval('table'))"),
        archived("offset = tf.Variable(2)", "ids + offset"),
        archived("", "ids if ids[0] > 0 else -ids  # TFG301 on 2.22"),
        script(
            TABLE,
            """
            class Net(keras.Model):
                def call(self, ids):
                    return self.table.lookup(tf.cast(ids, tf.int32))  # TFG507 on 2.15
            model = Net()
            model.table = table
            model(tf.constant([0]))
            model.export("saved")
            """,
        ),
    ],
)
def test_an_archive_finds_variables_and_has_to_be_told_of_tables(source, holds, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    holds(source)
