"""The parameters of TensorFlow Addons functions that must be Python values.

Measured with Addons 0.23 on TensorFlow 2.15. A parameter is listed only if a symbolic tensor there
raises while tracing, with or without AutoGraph.
"""

# Qualified name -> {parameter: position}.
PYTHON_PARAMETERS: dict[str, dict[str, int]] = {
    "tfa.activations.gelu": {"approximate": 1},
    "tfa.activations.hardshrink": {"lower": 1, "upper": 2},
    "tfa.activations.rrelu": {"seed": 4},
    "tfa.activations.softshrink": {"lower": 1, "upper": 2},
    "tfa.image.gaussian_filter2d": {"sigma": 2, "padding": 3},
    "tfa.image.interpolate_bilinear": {"indexing": 2},
    "tfa.image.mean_filter2d": {"filter_shape": 1, "padding": 2},
    "tfa.image.median_filter2d": {"filter_shape": 1, "padding": 2},
    "tfa.image.random_cutout": {"seed": 3},
    "tfa.image.random_hsv_in_yiq": {
        "max_delta_hue": 1,
        "lower_saturation": 2,
        "upper_saturation": 3,
        "lower_value": 4,
        "upper_value": 5,
        "seed": 6,
    },
    "tfa.image.rotate": {"interpolation": 2, "fill_mode": 3},
    "tfa.image.transform": {"interpolation": 2, "fill_mode": 3},
    "tfa.image.translate": {"interpolation": 2, "fill_mode": 3},
    "tfa.losses.giou_loss": {"mode": 2},
    "tfa.losses.sigmoid_focal_crossentropy": {"alpha": 2, "gamma": 3, "from_logits": 4},
    "tfa.losses.triplet_hard_loss": {"distance_metric": 4},
    "tfa.losses.triplet_semihard_loss": {"distance_metric": 3},
    "tfa.seq2seq.monotonic_attention": {"mode": 2},
    "tfa.text.parse_time": {"time_format": 1, "output_unit": 2},
    "tfa.text.skip_gram_sample": {"seed": 10},
    "tfa.text.viterbi_decode": {"score": 0, "transition_params": 1},
}

# The op behind each of these, for which XLA has no kernel.
WITHOUT_XLA = {
    f"tfa.image.{name}": "ImageProjectiveTransformV3" for name in ("rotate", "transform", "translate")
}

# The image functions that a helper replaces, with the name of their second parameter.
WARPS = {
    "tfa.image.rotate": "angles",
    "tfa.image.translate": "translations",
    "tfa.image.transform": "transforms",
}
