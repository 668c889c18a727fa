"""The rate between ordinary host memory and a GPU; bench/transfer.c measures it."""

from harness import Bench, Row


def run(bench: Bench) -> None:
    if not (bench.on_gpu or bench.quick):
        return
    link = bench.ceilings.link
    for work, rate, pinned in [
        ("upload from ordinary memory", link.upload, link.pinned_upload),
        ("download into new memory", link.download, link.pinned_download),
    ]:
        bench.record(Row(work, "GB/s", rate, target="12 GB/s", limit=pinned, bound="link"))
