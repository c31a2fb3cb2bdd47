"""Sources and transformations of `tf.data`, and how to tell a dataset from what only looks like one."""

from __future__ import annotations

from tf_graphlint.knowledge.names import words

STRING_SOURCES = words(
    "TextLineDataset TFRecordDataset FixedLengthRecordDataset Dataset.list_files", "tf.data."
)
COUNTING_SOURCES = words(
    "Dataset.range Dataset.counter Dataset.random experimental.Counter experimental.RandomDataset", "tf.data."
)
OPAQUE_SOURCES = words(
    """Dataset.load experimental.load Dataset.sample_from_datasets Dataset.choose_from_datasets
    experimental.sample_from_datasets experimental.make_csv_dataset experimental.CsvDataset
    experimental.make_batched_features_dataset experimental.from_list experimental.SqlDataset
    experimental.choose_from_datasets""",
    "tf.data.",
)
DEFERRED_STAGES = words(
    """bucket_by_sequence_length group_by_reducer group_by_window map_and_batch parallel_interleave
    rejection_resample scan snapshot take_while""",
    "tf.data.experimental.",
)

KEEP_ELEMENTS = words(
    "cache shuffle repeat take skip prefetch shard with_options snapshot ignore_errors unique"
)

# pandas, executors, Hugging Face's datasets and PyTorch's pipes have none of these.
TELLING_METHODS = words(
    """padded_batch interleave bucket_by_sequence_length group_by_window with_options as_numpy_iterator
    element_spec cardinality ragged_batch prefetch make_one_shot_iterator make_initializable_iterator"""
)
TELLING_KEYWORDS = words("num_parallel_calls deterministic map_func reshuffle_each_iteration drop_remainder")
CHAINING_METHODS = KEEP_ELEMENTS | TELLING_METHODS | words("map filter batch unbatch flat_map window apply")
