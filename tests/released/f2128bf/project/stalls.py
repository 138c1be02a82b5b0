import queue

from small import model, x, y


def batches():
    for _ in range(5):
        yield x, y
    yield queue.Queue().get()


model().fit(batches(), steps_per_epoch=10, verbose=0)
