"""Times PyTorch's dense float32 `X @ X.T` on the GPU, at the shapes that `gpu-check` times.

The matrix is on the card before the clock starts, and the product stays there.
"""

import timeit

import torch

# Cells, genes and non-zeros a cell.
SHAPES = [(6894, 58_870, 3000), (100_000, 30_000, 2000)]


def seconds(cells: int, genes: int, per_cell: int) -> float:
    values = torch.rand(cells, genes, device="cuda")
    values.sub_(1 - per_cell / genes).clamp_(min=0).mul_(genes / per_cell)
    gram = torch.empty(cells, cells, device="cuda")

    def multiply() -> None:
        torch.matmul(values, values.T, out=gram)
        torch.cuda.synchronize()

    torch.cuda.synchronize()
    return min(timeit.repeat(multiply, number=1, repeat=5 if cells < 10_000 else 2))


def main() -> None:
    torch.set_float32_matmul_precision("highest")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    for cells, genes, per_cell in SHAPES:
        print(f"{cells} x {genes}: {seconds(cells, genes, per_cell):.3f} s")


if __name__ == "__main__":
    main()
