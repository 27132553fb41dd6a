"""Trains a small convolutional network on tinygrad's default device, and prints the loss of each step."""

import numpy as np
from tinygrad import Context, Tensor, TinyJit, nn

STEPS = 12

random = np.random.default_rng(1)
pixels = random.standard_normal((32, 1, 8, 8), dtype=np.float32)
images = Tensor(pixels).realize()
# Which quarter of an image is the brightest.
labels = Tensor(pixels.reshape(32, 2, 4, 2, 4).sum((2, 4)).reshape(32, 4).argmax(1).astype(np.int32)).realize()
filters, weights = (Tensor(random.standard_normal(shape, dtype=np.float32) / 8) for shape in [(4, 1, 3, 3), (36, 4)])
optimizer = nn.optim.Adam([filters, weights], lr=0.1)


def step() -> Tensor:
    optimizer.zero_grad()
    scores = images.conv2d(filters).relu().max_pool2d().flatten(1) @ weights
    loss = scores.sparse_categorical_crossentropy(labels).backward()
    return loss.realize(*optimizer.schedule_step())


# From its third call on, this replays the kernels as a CUDA graph.
replayed = TinyJit(step)
with Context(TRAINING=1):
    for _ in range(STEPS):
        print(replayed().item())
