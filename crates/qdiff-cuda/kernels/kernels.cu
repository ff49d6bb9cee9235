// Every kernel. `cargo xtask ptx` compiles this file to kernels.ptx.
//
// A kernel takes one struct, which src/launch.rs mirrors field for field.

#include "exact.cuh"
#include "select.cuh"
#include "sweep.cuh"
