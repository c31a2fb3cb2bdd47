"""What the tests of `verify` share."""

from tf_graphlint.verify.worker.protocol import Options

GRAPH = Options(["eager", "graph"], "cpu")
ROWS = ["float32[2,3]"]

LAYER = """
    class Net(tf.keras.Model):
        def __init__(self, width):
            super().__init__()
            self.dense = tf.keras.layers.Dense(width)
        def call(self, x, gain=1.0):
            return self.dense(x) * gain
    net = Net(4)
    net.compile("sgd", "mse")
    net.fit(open("training started", "w"))
"""


def statuses(report):
    return {cell.label: cell.status for cell in report.cells if cell.device == "CPU:0"}
