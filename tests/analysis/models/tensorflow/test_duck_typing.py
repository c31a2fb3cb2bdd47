"""Recognising a dataset from code that cannot be seen."""

from tests.support.snippets import assert_marks


def test_a_dataset_is_known_by_what_only_tf_data_has() -> None:
    assert_marks("""
        def prepare(dataset):
            return dataset.map(lambda x: np.abs(x)).prefetch(1)  # TFG101
        def parallel(dataset):
            return dataset.map(lambda x: np.abs(x), num_parallel_calls=2)  # TFG101
        """)


def test_pandas_executors_and_hugging_face_are_not_datasets() -> None:
    assert_marks("""
        def prepare(column, pool, corpus):
            column.map(lambda text: text.lower())
            pool.map(lambda x: x.numpy(), [tf.ones(1)])
            corpus.map(lambda row: np.abs(row["x"]), batched=True).shuffle(seed=1).take(3)
        """)
