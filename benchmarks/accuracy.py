"""SHD to the true CPDAG on sparse-1k: gpupc's defaults, and andrey-core at alpha 0.01."""

import andrey

import gpupc

_TAIL = 1  # andrey-core's code for the mark at a row's own end


def main():
    print("| Seed | gpupc | andrey-core | Ratio |\n|---|---|---|---|")
    for seed in range(1, 6):
        data, dag = gpupc.simulate(1000, seed=seed)
        marks = andrey.pc(data.to_numpy(), alpha=0.01).structure.to_numpy()
        graphs = gpupc.pc(data).graph, gpupc.Graph.from_numpy((marks == _TAIL).astype(int))
        ours, theirs = (gpupc.compare(graph, dag.cpdag()).shd for graph in graphs)
        print(f"| {seed} | {ours} | {theirs} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
