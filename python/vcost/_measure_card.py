"""A first target for a device that is no built-in card, for `vcost.measure`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ._measure_plan import Kernel, conv, elementwise, matmul

if TYPE_CHECKING:
    from ._measure_device import Device

# A peak is a ceiling, of which a calibration finds the share that kernels reach. So one that is
# worked out from a measured rate need only lie above it by about the usual margin.
_USUAL_SHARE_OF_RATE = 0.75
_USUAL_SHARE_OF_BANDWIDTH = 0.85
# For a device that does not say. The FPUs are then counted to suit the clock.
_USUAL_CLOCK_HZ = 2e9
_HAVE_64_FPUS = ("sm_60", "sm_70", "sm_72", "sm_75", "sm_80", "gfx908", "gfx90a")

# The seconds of a kernel, or None if it cannot run.
Timer = Callable[[Kernel], float | None]


def _best_rate(type: str, timer: Timer, most_bytes: int) -> float:
    best = 0.0
    for side in (256, 512, 1024, 2048, 4096, 8192):
        kernel = matmul(type, side, side, side)
        seconds = timer(kernel) if kernel.bytes <= most_bytes else None
        if seconds is None:
            break
        best = max(best, 2 * side**3 / seconds)
        if seconds > 4e-3:
            break
    return best


def _bandwidth(device: Device, timer: Timer) -> float:
    wanted = max(8 * device.cache_bytes, 1 << 30)
    kernel = elementwise("f32", "add", min(wanted, device.most_bytes) // (12 * 1024) * 1024)
    measured = kernel.bytes / (timer(kernel) or math.inf)
    kilohertz = getattr(device.properties, "memory_clock_rate", 0)
    stated: float = 2e3 * kilohertz * getattr(device.properties, "memory_bus_width", 0) / 8
    # Some kinds of memory make more than two transfers in the cycle that the driver reports.
    return stated if measured < stated < 1.5 * measured else measured / _USUAL_SHARE_OF_BANDWIDTH


def starting_target(device: Device, types: Sequence[str], timer: Timer) -> dict[str, Any]:
    """From the device's properties, and from large kernels for the peaks that those lack."""
    gpu = device.properties
    bandwidth = _bandwidth(device, timer)
    rates = {type: _best_rate(type, timer, device.most_bytes) for type in sorted({"f32", *types})}
    f32 = rates.pop("f32")
    if not device.is_gpu:  # A CPU's convolutions come from another library, which may be quicker.
        kernel = conv("f32", batch=4, side=28, inputs=128, outputs=128, kernel=5, stride=1)
        f32 = max(f32, 2 * 4 * (28 * 128 * 5) ** 2 / (timer(kernel) or math.inf))
    if not f32 or not bandwidth:
        raise RuntimeError("the device cannot run the kernels that find its peak rates")

    clock_hz = 1e3 * getattr(gpu, "clock_rate", 0)
    fpus = 64 if device.architecture in _HAVE_64_FPUS else 128
    if device.is_gpu and not clock_hz:
        clock_hz = f32 / _USUAL_SHARE_OF_RATE / (2 * device.cores * fpus)
    clock_hz = clock_hz or _USUAL_CLOCK_HZ
    busy_fpus = f32 / (2 * device.cores * clock_hz)
    if not device.is_gpu or busy_fpus > fpus:
        fpus = math.ceil(busy_fpus / _USUAL_SHARE_OF_RATE)

    target = {
        "name": "measured_" + re.sub("[^a-z0-9]+", "_", device.name.lower()).strip("_"),
        "kind": "gpu",
        "architecture": device.architecture,
        "clockHz": round(clock_hz, -6),
        "sms": device.cores,
        "fpusPerSm": fpus,
        "threadsPerSm": getattr(gpu, "max_threads_per_multi_processor", 2048),
        "warpSize": getattr(gpu, "warp_size", 32),
        "memoryBytes": device.memory_bytes,
        "memoryBytesPerSecond": round(bandwidth),
        "l2Bytes": device.cache_bytes,
    }
    for type, rate in rates.items():
        if rate:  # The matrix units' rate for f32 operands is that of tf32.
            key = "matrixFlopsPerSecond." + ("f32" if type == "tf32" else type)
            target[key] = max(1e8, float(f"{rate / _USUAL_SHARE_OF_RATE:.3g}"))
    return target
