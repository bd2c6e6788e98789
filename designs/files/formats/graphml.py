"""GraphML, for graph tools. It is written, and not read."""

from typing import BinaryIO, NoReturn

from designs.design import Design
from designs.files.contents import METADATA_KEY, InputFile, Progress, metadata_text


def read(source: InputFile) -> NoReturn:
    raise ValueError("GraphML is only written; networkx reads it, for expanders.from_networkx")


def write(design: Design, file: BinaryIO, progress: Progress) -> None:
    """The nodes are those of `Graph.to_networkx`, and an edge's weight is its entry."""
    import networkx

    n, p = design.shape
    graph = networkx.bipartite.from_biadjacency_matrix(design.tocsc().T)
    graph.graph[METADATA_KEY] = metadata_text(design)
    for labels, nodes in ((design.column_labels, range(p)), (design.row_labels, range(p, p + n))):
        for node, label in zip(nodes, labels or (), strict=False):
            # XML cannot hold most control characters.
            graph.nodes[node]["label"] = "".join(c if c.isprintable() else " " for c in label)
    networkx.write_graphml_xml(graph, file)
    progress(1, 1)


def size(design: Design) -> int:
    return 90 * (design.nnz + sum(design.shape))
