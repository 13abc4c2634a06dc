"""``qt`` as PythonQt presents it, on PySide6: code that only works on PySide must fail here too.

Qt properties are attributes and hide their getters; unknown attributes cannot be set; constructors take no
keywords; enums are integers; lists are tuples; signals are connected by signature, and a wrong one fails
silently; an exception in a slot is printed and swallowed.
"""

import enum
import inspect
import traceback
from functools import cache
from types import ModuleType

import numpy as np
from PySide6 import QtCore, QtGui, QtUiTools, QtWidgets

swallowed = []
"""Exceptions raised in slots, which tests must look at, since nothing else does."""


class _Enum(int):
    def __new__(cls, member):
        number = super().__new__(cls, member.value)
        number.member = member
        return number


def wrap(value):
    if isinstance(value, enum.Enum):
        return _Enum(value)
    if isinstance(value, list | tuple):
        return tuple(map(wrap, value))
    if any(kind.__module__.startswith("PySide6") for kind in type(value).__mro__):
        return Instance(value)
    return value


def unwrap(value):
    if isinstance(value, Instance):
        return value.__dict__["_target"]
    if isinstance(value, _Enum):
        return value.member
    return value.item() if isinstance(value, np.generic) else value


def _method(function):
    def call(*arguments):
        return wrap(function(*map(unwrap, arguments)))

    return call


def _slot(function, passed):
    """Give the function as many of the signal's first ``passed`` arguments as it has parameters."""
    parameters = inspect.signature(function).parameters.values()
    if all(parameter.kind != parameter.VAR_POSITIONAL for parameter in parameters):
        passed = min(passed, len(parameters))

    def slot(*arguments):
        try:
            function(*map(wrap, arguments[:passed]))
        except Exception as error:
            traceback.print_exc()
            swallowed.append(error)

    return slot


class Instance:
    """One wrapped Qt object."""

    def __init__(self, target):
        self.__dict__["_target"] = target

    def __eq__(self, other):
        return self._target is unwrap(other)

    def __hash__(self):
        return id(self._target)

    def _property(self, name):
        if not isinstance(self._target, QtCore.QObject):
            return None
        meta = self._target.metaObject()
        index = meta.indexOfProperty("objectName" if name == "name" else name)
        return meta.property(index) if index >= 0 else None

    def __getattr__(self, name):
        if found := self._property(name):
            return wrap(found.read(self._target))
        member = getattr(self._target, name)
        if isinstance(member, QtCore.SignalInstance):
            raise AttributeError(f"connect {name} by its signature, which this host can check")
        return _method(member) if callable(member) else wrap(member)

    def __setattr__(self, name, value):
        found = self._property(name)
        if not found or not found.isWritable():
            raise AttributeError(f"'{name}' does not exist on {type(self._target).__name__} or is read-only")
        if found.typeName() == "QString":
            value = str(value)
        if not found.write(self._target, unwrap(value)):
            raise AttributeError(f"Property '{name}' does not accept {value!r}")

    def connect(self, signature, function):
        target = self._target
        name, _, arguments = signature.partition("(")
        passed = len(arguments.split(",")) if arguments != ")" else 0
        if signature in getattr(target, "cpp_signals", ()):
            signal = getattr(target, name)
        elif target.metaObject().indexOfSignal(signature) < 0:
            return False
        else:
            signal = target.clicked[bool] if name == "clicked" else getattr(target, name)
        signal.connect(_slot(function, passed))
        return True


@cache
def wrapped_class(kind):
    """A class whose instances are not ``isinstance`` of its Qt bases, as in PythonQt."""

    class Statics(type):
        def __getattr__(cls, name):
            member = getattr(kind, name)
            return wrap(member) if isinstance(member, enum.Enum) else _method(member)

        def __call__(cls, *arguments):
            return Instance(kind(*map(unwrap, arguments)))

    return Statics(kind.__name__, (), {})


def qt_module(**replacements):
    """The ``qt`` module, with some classes replaced."""
    module = ModuleType("qt")

    def find(name):
        for home in (QtCore, QtGui, QtWidgets, QtUiTools):
            if name.startswith("Q") and hasattr(home, name):
                return wrapped_class(replacements.get(name, getattr(home, name)))
        raise AttributeError(f"module 'qt' has no attribute {name!r}")

    module.__getattr__ = find
    return module
