"""Time lingam's DirectLiNGAM on the rows given, and return its weights."""

import json
import sys
import time

import numpy as np
from lingam import DirectLiNGAM

data = np.array(json.load(sys.stdin))
DirectLiNGAM().fit(data[:100, :3])  # so that lazy imports are not timed
start = time.process_time()
weights = DirectLiNGAM().fit(data).adjacency_matrix_.T
print(json.dumps({"seconds": time.process_time() - start, "weights": weights.tolist()}))
