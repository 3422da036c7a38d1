"""Learn a graph of 5,000 simulated variables, and score it against the truth."""

import gpupc

data, truth = gpupc.simulate(5_000, samples=1_000, seed=1)
result = gpupc.pc(data)

print(result)
print(result.levels.to_string(index=False))
print(gpupc.compare(result, truth.cpdag()))
