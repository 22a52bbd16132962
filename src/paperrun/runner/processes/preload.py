"""Imported last by the fork server, so that each worker starts with nothing left to import."""

import gc
import threading

import matplotlib.backends.backend_agg  # noqa: F401
import torch._dynamo  # noqa: F401
import tqdm

import paperrun.runner.loop.execute  # noqa: F401

# Its default lock is a named semaphore, which every worker would leave behind.
tqdm.tqdm.set_lock(threading.RLock())
# Otherwise each worker's first full collection touches, and so copies, every inherited object.
gc.collect()
gc.freeze()
