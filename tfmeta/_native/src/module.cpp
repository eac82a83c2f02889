// The extension module: each area adds its own functions.
#include <nanobind/nanobind.h>

namespace tfmeta {
void bind_decoder(nanobind::module_& module);
void bind_joining(nanobind::module_& module);
void bind_keys(nanobind::module_& module);
void bind_loading(nanobind::module_& module);
void bind_ops(nanobind::module_& module);
void bind_parquet(nanobind::module_& module);
void bind_schema(nanobind::module_& module);
void bind_screen(nanobind::module_& module);
void bind_statistics(nanobind::module_& module);
void bind_tensors(nanobind::module_& module);
void bind_text(nanobind::module_& module);
void bind_tfrecord(nanobind::module_& module);
void bind_transforms(nanobind::module_& module);
void bind_writing(nanobind::module_& module);
}  // namespace tfmeta

NB_MODULE(_core, module) {
    // A DataLoader's worker exits with its dataset still alive, which nanobind would report as a leak.
    nanobind::set_leak_warnings(false);
    tfmeta::bind_decoder(module);
    tfmeta::bind_joining(module);
    tfmeta::bind_keys(module);
    tfmeta::bind_loading(module);
    tfmeta::bind_ops(module);
    tfmeta::bind_parquet(module);
    tfmeta::bind_schema(module);
    tfmeta::bind_screen(module);
    tfmeta::bind_statistics(module);
    tfmeta::bind_tensors(module);
    tfmeta::bind_text(module);
    tfmeta::bind_tfrecord(module);
    tfmeta::bind_transforms(module);
    tfmeta::bind_writing(module);
}
