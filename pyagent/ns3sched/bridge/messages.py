"""The messages and enum values of ``protos/``, each by its own name, such as ``messages.SimInitMsg``."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from ns3sched.bridge.native import native_file
from ns3sched.errors import SimulatorError


def _load() -> dict[str, Any]:
    # A pool of our own, so that ns3-gym's client, which defines the same names, can be imported too.
    pool = descriptor_pool.DescriptorPool()
    names: dict[str, Any] = {}
    for file in descriptor_pb2.FileDescriptorSet.FromString(native_file("messages.desc").read_bytes()).file:
        descriptor = pool.AddSerializedFile(file.SerializeToString())
        for name, message in descriptor.message_types_by_name.items():
            names[name] = message_factory.GetMessageClass(message)
        names.update({value.name: value.number for enum in file.enum_type for value in enum.value})
    return names


globals().update({name: value for name, value in _load().items() if name != "Any"})


# Tells type checkers that this module's names are made at run time.
__getattr__: Any


def parse(message_class: Any, data: bytes) -> Any:
    """Decode what the simulator sent."""
    try:
        return message_class.FromString(data)
    except DecodeError as error:
        name = message_class.DESCRIPTOR.name
        raise SimulatorError(f"the simulator sent a malformed or truncated message: not a {name}") from error
