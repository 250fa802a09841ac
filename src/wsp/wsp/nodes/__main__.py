"""`python -m wsp.nodes MODULE` runs that node, and starts sooner than `python -m MODULE`."""

import gc
import importlib
import sys

if __name__ == "__main__":
    # What a node loads lasts as long as the node does, so searching it for garbage is wasted.
    gc.disable()
    node = importlib.import_module(sys.argv.pop(1))
    gc.freeze()
    gc.enable()
    node.main()
