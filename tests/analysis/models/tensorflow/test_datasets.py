"""Each stage of `tf.data`, and what flows between them."""

from tests.support.snippets import assert_marks


def test_every_transformation_traces_its_function() -> None:
    assert_marks("""
        numbers = tf.data.Dataset.range(4)
        numbers.map(lambda x: np.abs(x))  # TFG101
        numbers.filter(lambda x: np.isfinite(x))  # TFG101
        numbers.take_while(lambda x: np.isfinite(x))  # TFG101
        numbers.flat_map(lambda x: numbers.take(x.numpy()))  # TFG102
        numbers.interleave(lambda x: numbers.take(x.numpy()))  # TFG102
        numbers.scan(0, lambda total, x: (np.abs(total), x))  # TFG101
        numbers.reduce(0, lambda total, x: np.abs(total))  # TFG101
        numbers.group_by_window(lambda x: np.abs(x), lambda key, window: window.batch(2), 2)  # TFG101
        numbers.map(tf.range).bucket_by_sequence_length(lambda x: len(x), [2], [2, 2])  # TFG201
        """)


def test_apply_and_generators_run_eagerly() -> None:
    assert_marks("""
        def rows(n):
            yield np.sqrt(n) * random.random()
        dataset = tf.data.Dataset.from_generator(rows, tf.float32, args=(tf.constant(4),))
        dataset.apply(lambda d: d.take(int(next(iter(d)).numpy())))
        """)


def test_loaders_give_datasets() -> None:
    assert_marks("""
        import tensorflow_datasets as tfds
        tfds.load("mnist", split="train", as_supervised=True).map(lambda x, y: np.abs(x))  # TFG101
        tf.data.experimental.make_csv_dataset("a.csv", 2).map(lambda row: row["a"].lower())  # TFG103
        keras.utils.image_dataset_from_directory("a").map(lambda x, y: x / x.shape[0])  # TFG203
        """)


def test_structure_and_shape_flow_between_stages() -> None:
    assert_marks("""
        def read(path):
            return {"image": tf.io.decode_image(tf.io.read_file(path)), "fixed": tf.ones((2, 2, 1))}
        def shrink(row):
            tf.image.resize(row["fixed"], (1, 1))
            return tf.image.resize(row["image"], (1, 1))  # TFG204
        tf.data.Dataset.list_files("*").map(read).cache().shuffle(2).map(shrink)
        """)


def test_batching_opens_the_first_dimension_of_any_element() -> None:
    assert_marks("""
        def prepare(dataset: tf.data.Dataset):
            dataset.batch(2, drop_remainder=True).map(lambda x: tf.range(x.shape[0]))
            dataset.batch(2).map(lambda x: tf.range(x.shape[-1]))
            dataset.batch(2).unbatch().map(lambda x: tf.range(x.shape[0]))
            dataset.batch(2).map(lambda x: tf.range(x.shape[0]))  # TFG203
        """)
