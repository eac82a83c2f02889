#include "ops/ops.h"

namespace tfmeta {

void bind_ops(nanobind::module_& module) {
    ops::bind_sparse_add(module);
    ops::bind_sparse_dense_add(module);
    ops::bind_pool_rows(module);
}

}  // namespace tfmeta
