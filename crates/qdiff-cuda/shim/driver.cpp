// A libcuda.so.1 that runs the kernels' source on the host. `cargo xtask cuda` builds it, so that
// the tests reach the kernels as they would on a card: through the same Rust, `cust` included.
//
// It is compiled against NVIDIA's cuda.h, and ends the process when a call breaks a rule.
//
// QDIFF_SHIM_CARDS   the models in the machine, such as "h100,t4"
// QDIFF_SHIM_DRIVER  the driver's version, such as 11080

#include <cuda.h>

#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

#include "language.h"
#include "memory.h"

#include "../kernels/kernels.cu"

struct Model {
    int major, minor, shared_bytes;
    size_t memory;
};

const std::map<std::string, Model> MODELS = {
    {"h100", {9, 0, 227 << 10, size_t(80) << 30}},
    {"t4", {7, 5, 64 << 10, size_t(16) << 30}},
    {"v100", {7, 0, 96 << 10, size_t(16) << 30}},
    {"busy", {9, 0, 227 << 10, 0}},
    {"full", {9, 0, 227 << 10, 1 << 20}},
};

// A card, and its primary context.
struct CUctx_st {
    std::string name;
    Model model;
    int users = 0;
    size_t used = 0;
    std::map<CUdeviceptr, Guarded> allocations = {};
};

struct CUfunc_st {
    CUcontext context;
    void (*run)(const void*);
    unsigned threads;
    unsigned shared_bytes = 48 << 10;
};

struct CUmod_st {
    CUcontext context;
    std::map<std::string, CUfunc_st> functions = {};
};

struct CUstream_st {
    CUcontext context;
};

namespace {

std::mutex one_at_a_time;
std::vector<CUctx_st>& cards = *new std::vector<CUctx_st>;
thread_local CUcontext entered = nullptr;

#define EXCLUSIVE const std::lock_guard<std::mutex> guard(one_at_a_time)

std::string setting(const char* name, const char* otherwise) {
    return std::getenv(name) ? std::getenv(name) : otherwise;
}

CUctx_st& card(CUdevice device) {
    require(device >= 0 && size_t(device) < cards.size(), "no such device");
    return cards[device];
}

CUctx_st& current() {
    require(entered && entered->users > 0, "a call needs a current context");
    return *entered;
}

void require_current(CUcontext owner) {
    require(owner == &current(), "a handle belongs to the context that made it");
}

void* on_card(CUdeviceptr address, size_t size) {
    auto found = current().allocations.upper_bound(address);
    require(size > 0 && found != current().allocations.begin(), "no such memory on this card");
    --found;
    require(address + size <= found->first + found->second.size, "no such memory on this card");
    return reinterpret_cast<void*>(address);
}

// Adds a kernel, if the PTX has it with an argument of the same size, and takes the PTX's bound on
// the threads of a block.
template <class Job, void (*kernel)(Job)>
void define(CUmod_st& module, const std::string& ptx, const std::string& name) {
    const size_t at = ptx.find(name + "_param_0[" + std::to_string(sizeof(Job)) + "]");
    require(at != ptx.npos, "the PTX is not that of these kernels");
    const unsigned threads = std::stoi(ptx.substr(ptx.find(".maxntid ", at) + 9, 5));
    const auto run = [](const void* job) { kernel(*static_cast<const Job*>(job)); };
    module.functions.emplace(name, CUfunc_st{module.context, run, threads});
}

}  // namespace

CUresult cuInit(unsigned) {
    EXCLUSIVE;
    std::istringstream names(cards.empty() ? setting("QDIFF_SHIM_CARDS", "h100,h100,v100,t4") : "");
    for (std::string name; std::getline(names, name, ',');) {
        cards.push_back({"imitated " + name, MODELS.at(name)});
    }
    return cards.empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
    *version = std::stoi(setting("QDIFF_SHIM_DRIVER", "12000"));
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
    *count = cards.size();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    *device = &card(ordinal) - cards.data();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
    std::snprintf(name, room, "%s", card(device).name.c_str());
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    const Model& model = card(device).model;
    *value = std::map<CUdevice_attribute, int>{
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, model.major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, model.minor},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, model.shared_bytes},
    }.at(attribute);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    EXCLUSIVE;
    if (card(device).name == "imitated busy") {
        return CUDA_ERROR_DEVICE_UNAVAILABLE;
    }
    *context = &card(device);
    ++card(device).users;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    EXCLUSIVE;
    require(--card(device).users > 0 || card(device).used == 0, "memory was leaked");
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    entered = context;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned, CUjit_option*, void**) {
    EXCLUSIVE;
    const std::string ptx = static_cast<const char*>(image);
    *module = new CUmod_st{&current()};
    define<MeasureJob, measure_cells>(**module, ptx, "measure_cells");
    define<PairsJob, separate_pairs>(**module, ptx, "separate_pairs");
    define<SelectJob, select_nearest>(**module, ptx, "select_nearest");
    define<SweepJob, sweep_products>(**module, ptx, "sweep_products");
    define<SweepJob, sweep_squares>(**module, ptx, "sweep_squares");
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    EXCLUSIVE;
    require_current(module->context);
    delete module;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    *function = &module->functions.at(name);
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "unknown attribute");
    require(value <= function->context->model.shared_bytes, "too much shared memory");
    function->shared_bytes = value;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int) {
    EXCLUSIVE;
    require(flags == CU_STREAM_DEFAULT, "a stream must keep order with the copies");
    *stream = new CUstream_st{&current()};
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    EXCLUSIVE;
    require_current(stream->context);
    delete stream;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream) { return CUDA_SUCCESS; }

CUresult cuMemGetInfo(size_t* free, size_t* total) {
    EXCLUSIVE;
    *total = current().model.memory;
    *free = *total - current().used;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
    EXCLUSIVE;
    require(size > 0, "an allocation cannot be empty");
    if (current().used + size > current().model.memory) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    // The key is the address, which is known only once the memory is made.
    auto node = current().allocations.extract(current().allocations.try_emplace(0, size).first);
    *address = node.key() = reinterpret_cast<CUdeviceptr>(node.mapped().data());
    current().allocations.insert(std::move(node));
    current().used += size;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
    EXCLUSIVE;
    require(current().allocations.count(address), "no such memory on this card");
    current().used -= current().allocations.at(address).size;
    current().allocations.erase(address);
    return CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void** memory, size_t size) {
    EXCLUSIVE;
    current();
    *memory = std::malloc(size);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* memory) {
    EXCLUSIVE;
    current();
    std::free(memory);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
    EXCLUSIVE;
    std::memcpy(on_card(to, size), from, size);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
    EXCLUSIVE;
    std::memcpy(to, on_card(from, size), size);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t size) {
    EXCLUSIVE;
    std::memset(on_card(to, size), value, size);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void**) {
    EXCLUSIVE;
    require_current(function->context);
    require_current(stream->context);
    require(grid_x > 0 && grid_y > 0 && grid_y <= 65535 && grid_z == 1, "bad grid");
    require(block_x == function->threads && block_y == 1 && block_z == 1, "bad block");
    require(shared_bytes <= function->shared_bytes, "too much shared memory");

    const Guarded shared(shared_bytes);
    block_memory = shared.data();
    threads::kernel = function->run;
    threads::argument = arguments[0];
    gridDim = {grid_x, grid_y};
    for (blockIdx.y = 0; blockIdx.y < grid_y; ++blockIdx.y) {
        for (blockIdx.x = 0; blockIdx.x < grid_x; ++blockIdx.x) {
            shared.spoil();
            threads::run_block(block_x);
        }
    }
    return CUDA_SUCCESS;
}
