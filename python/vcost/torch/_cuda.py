"""Has the meta device choose its operators as a GPU would, and honour autocast.

These kernels run before autograd, under the dispatch key of a device that is not in use. Only the
thread of a capture has that key switched on.
"""

from __future__ import annotations

import inspect
import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from typing import Any
from unittest import mock

import torch
from torch.utils._pytree import tree_map_only

from .._error import Error
from ._recorder import Recorder
from ._tensors import Tensor, tensors_in

aten = torch.ops.aten
_KEY = "AutocastIPU"
_KEYS = torch._C.DispatchKeySet(torch._C._parse_dispatch_key(_KEY))
_capture = threading.local()
_SWITCHED_OFF = (
    "PyTorch switches autocast for CUDA off on a machine without it; create autocast inside the "
    'function that is captured, or use torch.autocast("cpu")'
)

# The operators of CUDA's autocast, as PyTorch's manual lists them.
_NARROW = """_convolution conv1d conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d
    conv_transpose3d convolution prelu addmm addmv addr matmul einsum mm mv linalg_vecdot linear
    addbmm baddbmm bmm chain_matmul linalg_multi_dot lstm gru rnn_tanh rnn_relu lstm_cell gru_cell
    rnn_tanh_cell rnn_relu_cell scaled_dot_product_attention"""
_FLOAT = """acos asin cosh erfinv exp expm1 log log10 log2 log1p reciprocal rsqrt sinh tan pow
    softplus layer_norm native_layer_norm group_norm frobenius_norm nuclear_norm cosine_similarity
    poisson_nll_loss cosine_embedding_loss nll_loss nll_loss2d cross_entropy_loss
    hinge_embedding_loss kl_div l1_loss smooth_l1_loss huber_loss mse_loss margin_ranking_loss
    multilabel_margin_loss soft_margin_loss triplet_margin_loss multi_margin_loss
    binary_cross_entropy_with_logits dist pdist cdist renorm logsumexp upsample_nearest1d
    upsample_nearest2d upsample_nearest3d upsample_linear1d upsample_bilinear2d upsample_bicubic2d
    upsample_trilinear3d norm linalg_vector_norm"""
_FLOAT_RESULT = "prod softmax log_softmax cumprod cumsum sum"
_WIDEST = "addcdiv addcmul atan2 bilinear cross dot grid_sampler index_put scatter_add tensordot"


def _cast(dtype: Any, tensor: Tensor) -> Tensor:
    if not tensor.is_floating_point() or tensor.dtype in (dtype, torch.float64):
        return tensor
    if not (tensor.is_leaf and tensor.requires_grad and dtype != torch.float32):
        return tensor.to(dtype)
    key = (id(tensor), tensor._version, torch.is_grad_enabled())  # A weight is cast once.
    if key not in _capture.casts:
        _capture.casts[key] = tensor.to(dtype)
    return _capture.casts[key]


def _autocast(name: str, args: Any, kwargs: dict[str, Any]) -> Any:
    tensors = tensors_in(args)
    if name in _FLOAT_RESULT.split():
        states_type = any(isinstance(each, torch.dtype) for each in (*args, *kwargs.values()))
        is_narrow = tensors[0].is_floating_point() and tensors[0].element_size() < 4
        return args, (
            {**kwargs, "dtype": torch.float32} if is_narrow and not states_type else kwargs
        )
    is_wide = any(tensor.dtype == torch.float32 for tensor in tensors)
    if name in _NARROW.split():
        dtype = torch.get_autocast_dtype("cpu")
    elif name in _FLOAT.split() or (name in _WIDEST.split() and is_wide):
        dtype = torch.float32
    else:
        return args, kwargs
    return tree_map_only(torch.Tensor, partial(_cast, dtype), (args, kwargs))


def _attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    **options: Any,
) -> Tensor:
    cuda = torch.backends.cuda
    may_fuse = (
        cuda.flash_sdp_enabled() or cuda.mem_efficient_sdp_enabled() or cuda.cudnn_sdp_enabled()
    )
    if attn_mask is not None and attn_mask.dtype == torch.bool:
        attn_mask = torch.zeros((), dtype=q.dtype).where(attn_mask, -math.inf)
    if not may_fuse or q.dtype == torch.float64 or {q.dim(), k.dim(), v.dim()} != {4}:
        spelled_out = aten._scaled_dot_product_attention_math
        return spelled_out(q, k, v, attn_mask, dropout_p, is_causal, **options)[0]
    batch, heads, queries = q.shape[:3]
    if is_causal and k.shape[2] > queries:  # PyTorch's mask starts at the first key.
        k, v = k[:, :, :queries], v[:, :, :queries]
    is_causal = is_causal and k.shape[2] == queries  # Any further queries see all the keys.
    k, v = (x.expand(batch, -1, -1, -1) for x in (k, v))
    if attn_mask is None and v.shape[-1] == q.shape[-1]:
        return aten._scaled_dot_product_flash_attention(q, k, v, 0.0, is_causal)[0]
    if k.shape[1] != heads:
        k, v = (x.repeat_interleave(heads // x.shape[1], 1) for x in (k, v))
    if attn_mask is not None:
        attn_mask = attn_mask.expand(batch, heads, queries, k.shape[2])
    return aten._scaled_dot_product_efficient_attention(q, k, v, attn_mask, True, 0.0, is_causal)[0]


def _dropout(x: Tensor, p: float, train: bool) -> Tensor:
    return aten.native_dropout(x, p, True)[0] if train and 0 < p < 1 else aten.dropout(x, p, train)


def _rms_norm(x: Tensor, shape: Any, weight: Tensor | None = None, eps: Any = None) -> Tensor:
    return aten._fused_rms_norm(x, shape, weight, eps)[0]


def _recurrence(op: Any, *args: Any) -> Any:
    """cuDNN fuses the gates of each time step, as happens to the passes of one layer."""
    with _capture.recorder.layer(f"aten.{op._opname}"):
        return op(*args)


def _kernel(op: Any, body: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    with torch._C._ExcludeDispatchKeyGuard(_KEYS):
        if torch.is_autocast_enabled("cpu"):
            args, kwargs = _autocast(op._opname, args, kwargs)
        return body(*args, **kwargs)


def _higher_order(op: Any, *args: Any, **_: Any) -> Any:
    if op.name() != "cond":
        raise Error("bad-input", f"PyTorch's higher-order operator {op.name()} cannot be captured")
    condition, if_true, if_false, operands = args
    return (if_true if condition else if_false)(*operands)


@cache
def _library() -> Any:
    bodies: dict[str, Callable[..., Any]] = {
        "scaled_dot_product_attention": _attention,
        "dropout": _dropout,
        "rms_norm": _rms_norm,
    }
    fallback, library = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")
    fallback.fallback(torch.library.fallthrough_kernel, _KEY)
    for name in {*bodies, *f"{_NARROW} {_FLOAT} {_FLOAT_RESULT} {_WIDEST}".split()}:
        packet = getattr(aten, name)
        for op in (getattr(packet, overload) for overload in packet.overloads()):
            if torch._C._dispatch_has_kernel(op.name()) and not op._schema.is_mutable:
                body = partial(_recurrence, op) if name in ("lstm", "gru") else bodies.get(name, op)
                library.impl(op, partial(_kernel, op, body), _KEY)
    for op in torch._ops._higher_order_ops.values():
        op.py_impl(torch._C._parse_dispatch_key(_KEY))(partial(_higher_order, op))
    return fallback, library


def _may_be_lost(autocast: Any, caller: Any) -> bool:
    """Without CUDA, PyTorch forgets whether it was to be on. Only a decorator's text can tell."""
    if autocast.device != "cuda" or autocast._enabled or torch.cuda.is_available():
        return False
    while caller.f_code.co_name == "__enter__":  # A subclass's.
        caller = caller.f_back
    with suppress(KeyError, OSError, TypeError):
        decorators = inspect.getsource(caller.f_locals["func"]).partition("def ")[0]
        return "enabled=False" not in decorators
    return True


@contextmanager
def as_on_gpu(recorder: Recorder) -> Iterator[None]:
    """Autocast for any device is kept as the CPU's, which needs no hardware."""
    _library()
    create, enter = torch.autocast.__init__, torch.autocast.__enter__
    thread = threading.get_ident()

    def create_for_cpu(
        self: Any, device_type: str, dtype: Any = None, *more: Any, **options: Any
    ) -> None:
        if threading.get_ident() == thread and device_type != "cpu":
            device_type, dtype = "cpu", dtype or torch.get_autocast_dtype("cuda")
        create(self, device_type, dtype, *more, **options)

    def enter_for_cpu(self: Any) -> Any:
        """For one that was created before the capture, as a decorator is."""
        if threading.get_ident() == thread and self.device != "cpu":
            if _may_be_lost(self, sys._getframe(1)):
                raise Error("bad-input", _SWITCHED_OFF)
            stack.enter_context(mock.patch.object(self, "device", "cpu"))
        return enter(self)

    with ExitStack() as stack:
        is_in_autocast = torch.autocast_increment_nesting() > 1
        torch.autocast_decrement_nesting()
        if torch.is_autocast_enabled("cuda"):
            stack.enter_context(torch.autocast("cpu", torch.get_autocast_dtype("cuda")))
        elif (
            is_in_autocast
            and not torch.is_autocast_enabled("cpu")
            and not torch.cuda.is_available()
        ):
            raise Error("bad-input", _SWITCHED_OFF)
        stack.enter_context(mock.patch.object(torch.autocast, "__init__", create_for_cpu))
        stack.enter_context(mock.patch.object(torch.autocast, "__enter__", enter_for_cpu))
        included = torch._C._dispatch_tls_local_include_set() | _KEYS
        excluded = torch._C._dispatch_tls_local_exclude_set() - _KEYS
        stack.enter_context(torch._C._ForceDispatchKeyGuard(included, excluded))
        stack.callback(vars(_capture).clear)
        _capture.recorder, _capture.casts = recorder, {}
        yield
