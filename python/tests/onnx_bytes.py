"""Enough of protobuf to write a tiny ONNX file."""


def field(number, *parts):
    """A short length-delimited field of a protobuf message."""
    payload = b"".join(parts)
    return bytes([number << 3 | 2, len(payload)]) + payload


def tensor(name, *dims):
    extents = (field(1, field(2, d) if isinstance(d, bytes) else bytes([8, d])) for d in dims)
    return field(1, name) + field(2, field(1, b"\x08\x01", field(2, *extents)))


def one_node(op, inputs, *extra):
    """y = op(x, w), in opset 13. `extra` are further fields of the node."""
    node = field(1, field(1, b"x"), field(1, b"w"), field(2, b"y"), field(4, op), *extra)
    graph = field(7, node, *(field(11, each) for each in inputs), field(12, field(1, b"y")))
    return b"\x08\x08" + graph + field(8, b"\x10\x0d")
