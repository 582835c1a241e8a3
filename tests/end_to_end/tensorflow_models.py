"""tensorflow_models.py FOLDER/{deeplab.pb,alexnet.keras,alexnet.h5,alexnet} writes that model."""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf


def frozen_deeplab():
    """As TensorFlow 1 left it: bytes of any size in, and SpaceToBatchND around an atrous layer."""
    v1, random = tf.compat.v1, np.random.RandomState(0)

    def weights(*shape):
        return tf.constant(random.randn(*shape) / np.sqrt(np.prod(shape[:-1])), tf.float32)

    def normalised(x):
        scale, offset, mean, variance = random.uniform(0.5, 1, (4, x.shape[3])).astype("float32")
        return tf.nn.relu(
            v1.nn.fused_batch_norm(x, scale, offset, mean, variance, is_training=False)[0]
        )

    def conv(x, channels, size=1, stride=1):
        return tf.nn.conv2d(x, weights(size, size, x.shape[3], channels), stride, "SAME")

    def atrous(x, rate):
        filters = weights(3, 3, x.shape[3], 1)
        return normalised(v1.nn.depthwise_conv2d(x, filters, [1] * 4, "SAME", rate=[rate] * 2))

    def resized(x, side):
        return v1.image.resize_bilinear(x, [side, side], align_corners=True)

    with tf.Graph().as_default() as graph:
        image = v1.placeholder(tf.uint8, [1, None, None, 3], name="ImageTensor")
        size = tf.shape(image)[1:3]
        x = tf.image.pad_to_bounding_box(tf.cast(image, tf.float32) / 127.5 - 1, 0, 0, 65, 65)
        x = normalised(conv(tf.reshape(x, [1, 65, 65, 3]), 16, 3, 2))
        branches = [normalised(conv(atrous(x, rate), 4 * rate)) for rate in (2, 4)]
        pooled = normalised(conv(tf.reduce_mean(x, [1, 2], keepdims=True), 8))
        x = normalised(conv(tf.concat([*branches, resized(pooled, 33)], 3), 16))
        classes = tf.argmax(resized(conv(x, 21) + weights(21), 65), 3)
        tf.identity(classes[:, : size[0], : size[1]], name="SemanticPredictions")
    return graph.as_graph_def()


def alexnet():
    """For CIFAR-10."""
    layers = tf.keras.layers
    stack = [tf.keras.Input((32, 32, 3))]
    for channels, size, pools in [(48, 3, 1), (96, 5, 1), (192, 3, 0), (192, 3, 0), (256, 3, 1)]:
        stack.append(layers.Conv2D(channels, size, padding="same", activation="relu"))
        stack += [layers.MaxPool2D(3, 2), layers.BatchNormalization()] if pools else []
    stack += [layers.Flatten(), layers.Dense(512, "tanh"), layers.Dropout(0.5)]
    return tf.keras.Sequential([*stack, layers.Dense(256, "tanh"), layers.Dense(10, "softmax")])


path = Path(sys.argv[1])
if path.suffix == ".pb":
    path.write_bytes(frozen_deeplab().SerializeToString())
elif path.suffix:
    alexnet().save(path)
else:
    alexnet().export(path)
