"""The simulator's side of the ns3-gym protocol, from plain values."""

import numpy as np

from ns3sched.bridge import messages


def describe(description, space):
    match space:
        case None:
            return
        case int():
            description.type, content = messages.Discrete, messages.DiscreteSpace(n=space)
        case tuple():
            description.type, content = messages.Tuple, messages.TupleSpace()
            for part in space:
                describe(content.element.add(), part)
        case dict():
            description.type, content = messages.Dict, messages.DictSpace()
            for name, part in space.items():
                describe(content.element.add(name=name), part)
        case _:
            description.type, content = messages.Box, space
    description.space.Pack(content)


def fill(container, value):
    match value:
        case None:
            return
        case int():
            container.type, content = messages.Discrete, messages.DiscreteDataContainer(data=value)
        case tuple():
            container.type, content = messages.Tuple, messages.TupleDataContainer()
            for part in value:
                fill(content.element.add(), part)
        case dict():
            container.type, content = messages.Dict, messages.DictDataContainer()
            for name, part in value.items():
                fill(content.element.add(name=name), part)
        case _:
            container.type, content = messages.Box, messages.BoxDataContainer(shape=[len(value)])
            if np.asarray(value).dtype == np.uint32:
                content.dtype = messages.UINT
                content.uintData.extend(value.tolist())
            else:
                content.dtype = messages.FLOAT
                content.floatData.extend(value)
    container.data.Pack(content)


def greeting(observations=None, actions=None):
    message = messages.SimInitMsg()
    describe(message.obsSpace, observations)
    describe(message.actSpace, actions)
    return message.SerializeToString()


def state(observation=None, **fields):
    message = messages.EnvStateMsg(**fields)
    fill(message.obsData, observation)
    return message.SerializeToString()


def answer(action):
    """The agent's frame for an action, in hex."""
    message = messages.EnvActMsg()
    fill(message.actData, action)
    return message.SerializeToString().hex()
