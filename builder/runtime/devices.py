"""Showing the GPU to a process, or hiding it."""

from builder.system import host


def device_variables(*, gpu: bool) -> dict[str, str]:
    if not gpu:
        return {"CUDA_VISIBLE_DEVICES": "-1", "DML_VISIBLE_DEVICES": "-1"}
    if host.is_wsl():
        # cuDNN 8 asks for the unversioned libcuda.so, which WSL2's loader cache does not list.
        return {"LD_LIBRARY_PATH": host.WSL_LIBRARIES}
    return {}
